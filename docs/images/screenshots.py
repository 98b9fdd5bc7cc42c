"""Takes the pictures in this folder: python docs/images/screenshots.py

The sources, installs, repairs, runs and checks are real. The model is the tests' scripted endpoint.
"""

import os
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

from playwright.sync_api import expect  # noqa: E402
from support.jupyter import JupyterServer  # noqa: E402
from support.lab import Lab, chromium  # noqa: E402
from support.model import ScriptedModel, accept, submit  # noqa: E402
from support.stories import Gate  # noqa: E402

from jupyter_toolmaker import make  # noqa: E402

STUB = '''def find_motif(motif: str, sequence: str) -> dict:
    """Where a motif best matches within a sequence, and with how many edits.

    >>> find_motif("GATTACA", "CCGATTTCAGG")
    {'edits': 1, 'start': 2}
    """'''
CODE = """import edlib

def find_motif(motif: str, sequence: str) -> dict:
    found = edlib.align(motif, sequence, {}task="locations")
    return {{"edits": found["editDistance"], "start": found["locations"][0][0]}}
"""
# Debian's fonts-inter and fonts-jetbrains-mono, since a bare server has nothing like a desktop's fonts.
FONTS = """body {
    --jp-ui-font-family: Inter, sans-serif;
    --jp-content-font-family: Inter, sans-serif;
    --jp-code-font-family: "JetBrains Mono", monospace;
    font-family: var(--jp-ui-font-family);
}
* { font-variant-ligatures: none !important; }"""
OTHERS = {
    "pypi:humanize": "humanize.naturalsize",
    "pypi:jellyfish": "jellyfish.soundex",
    "pypi:roman": "roman.toRoman",
}


def take(lab: Lab, name: str, *themes: str) -> None:
    for theme in themes:
        lab.command("apputils:change-theme", theme=f"JupyterLab {theme}")
        expect(lab.page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
        expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)
        lab.page.mouse.move(0, 0)
        lab.page.wait_for_timeout(1500)
        lab.page.screenshot(path=HERE / f"{name}-{theme.lower()}.png")


def widen_panel(lab: Lab) -> None:
    lab.page.locator("#jp-main-split-panel > .lm-SplitPanel-handle").first.hover()
    lab.page.mouse.down()
    lab.page.mouse.move(370, 400)
    lab.page.mouse.up()


def tell(lab: Lab, model: ScriptedModel) -> None:
    review = Gate(accept("It calls edlib in infix mode and returns the best match."))
    model.replies += [
        submit(CODE.format(""), "edlib.align gives the edit distance and where the match lies."),
        submit(CODE.format('mode="HW", '), "The default mode aligns end to end. HW lets the motif lie anywhere."),
        review,
    ]
    call = 'find_motif("TATAAT", "GGCTTGACAGCTAGCTCAGTCCTAGGTATTATGCTAGC")'
    lab.open(f"%%maketool pypi:edlib==1.3.8.post2\n{STUB}", call, name="motifs.ipynb")
    lab.command("toolmaker:show")
    lab.page.evaluate("[...window.jupyterapp.shell.widgets('main')].find(tab => !tab.context)?.dispose()")
    lab.page.add_style_tag(content=FONTS)
    widen_panel(lab)
    lab.run_all()
    while not review.reached:
        lab.page.wait_for_timeout(200)
    lab.page.set_viewport_size({"width": 1280, "height": 1130})
    lab.page.wait_for_timeout(1000)
    lab.ours("status").evaluate("cell => cell.scrollIntoView()")
    take(lab, "making", "Dark", "Light")
    review.open()
    lab.page.set_viewport_size({"width": 1280, "height": 800})
    lab.notebook.get_by_role("button", name="Open in toolbox").click()
    lab.panel.get_by_role("button", name="Run").click()
    expect(lab.panel.get_by_label("Result")).to_be_visible()
    lab.notebook.locator(".jp-WindowedPanel-outer").evaluate("node => node.scrollTo(0, 0)")
    take(lab, "made", "Light", "Dark")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedModel() as model,
        JupyterServer(Path(folder), model=model, name="scripted-model") as server,
        chromium(1280, 860, 1.5) as browser,
    ):
        os.environ["TOOLMAKER_HOME"] = str(server.home)
        for source, function in OTHERS.items():
            make(source, wrap=function)
        tell(Lab(browser, server), model)


if __name__ == "__main__":
    main()
