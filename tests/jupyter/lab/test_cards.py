import re

import pytest
from playwright.sync_api import expect
from support.repositories import RIGHT

pytestmark = pytest.mark.browser
UNRUN = 'def centre(values: list) -> float:\n    """The mean of `values`, <b>plainly</b>."""\n    import spread\n    return spread.mean(values)'


def test_a_card_leads_with_its_verdict_and_folds_the_rest_in_the_notebook_and_the_panel(lab, repository):
    lab.open(f"%%maketool {repository}\n{RIGHT}", f"%%maketool {repository}\n{UNRUN}")
    lab.run_all()
    checked, unrun = (lab.ours("card").nth(n).locator(".jp-RenderedMarkdown") for n in (0, 1))
    expect(checked.locator(".tm-verdict.tm-is-ok")).to_contain_text("gave the expected answer on 1 example")
    effect = checked.get_by_text("Changing values changed the result.")
    expect(effect).to_be_hidden()
    checked.get_by_text("What was checked").click()
    expect(effect.locator("code")).to_be_visible()

    lab.ours("card").nth(1).get_by_role("button", name="Open in toolbox").click()
    for view in (unrun, lab.panel):
        expect(view.locator(".tm-verdict.tm-is-unsure")).to_contain_text("has never been run")
        expect(view.get_by_text("The mean of values, <b>plainly</b>.").locator("code").first).to_have_text("values")
        expect(view.get_by_text(re.compile(r"[Mm]ade \d+ \w+ \d{4} from spread"))).to_be_visible()
        view.get_by_text("1 passed, 3 not run").click()
        expect(view.get_by_text("That needs an example.")).to_be_visible()
        expect(view).not_to_contain_text(re.compile("`|responds|linux-64|its maker"), use_inner_text=True)
