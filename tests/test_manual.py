"""The manual's examples run, its links lead somewhere, and its reference is whole.

Every `python` and `sh` block runs, in the README's order and in one kernel, unless a `<!-- not run: why -->` precedes it.
"""

import re
from pathlib import Path

import pytest
from support.kernels import run_cells

from jupyter_toolmaker.core.settings import Toolmaker

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
PAGES = [README, *dict.fromkeys(ROOT / link for link in re.findall(r"\((docs/[\w-]+\.md)\) ?[|,]", README.read_text()))]
BLOCK = re.compile(r"(?ms)^(<!-- not run: [^\n]+ -->\n)?```(\w*)\n(.*?)^```")


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) == set(ROOT.glob("docs/*.md"))


def test_the_examples_run():
    blocks = [block for page in PAGES for block in BLOCK.findall(page.read_text())]
    assert {language for _, language, _ in blocks} <= {"python", "sh", "text", "json", "ini"}
    prefixes = {"python": "", "sh": "%%bash\nset -e\n"}
    cells = [prefixes[language] + text for excuse, language, text in blocks if language in prefixes and not excuse]
    assert len(cells) >= 10
    run_cells(*cells)
    assert Path("find_shifts.zip").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)", BLOCK.sub("", page.read_text())):
        target = page.parent / link if link else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}, anchor


def test_the_reference_has_every_setting():
    text = (ROOT / "docs/reference.md").read_text()
    settings = [name.upper() for name in Toolmaker.class_trait_names(config=True) if name != "base_url"]
    assert len(settings) > 10
    assert [word for word in settings if not re.search(f"`{word}\\b", text)] == []
