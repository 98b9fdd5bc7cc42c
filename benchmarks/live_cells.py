"""How fast the extension is in Chromium, beside what plain JupyterLab does with the same work.

python benchmarks/live_cells.py
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from playwright.sync_api import expect
from support.jupyter import JupyterServer
from support.lab import Lab, chromium
from support.model import ScriptedModel, accept, submit
from support.repositories import RIGHT, SPREAD, STUB, WRONG, commit
from support.stories import copy_of

from jupyter_toolmaker.core.journal import read_journal
from jupyter_toolmaker.toolbox.store import Toolbox

Row = tuple[str, str, str]
ROUNDS = 2
BUILD = "for n in range(100_000):\n    print(f'compiling unit {n} of a very long build', flush=n % 100 == 0)\n"
# Notes, in the first frame that has it, when each step and each output shows; and the longest gap between frames.
WATCH = """() => {
    const watch = (window.watch = { seen: {}, gap: 0 });
    const notebook = window.jupyterapp.shell.currentWidget.content;
    let last = performance.now();
    (function frame() {
        watch.gap = Math.max(watch.gap, performance.now() - last);
        last = performance.now();
        for (const cell of notebook.widgets) {
            const key = cell.model.getMetadata('toolmaker')?.key;
            const drawn = cell.node.querySelector('.jp-RenderedMarkdown')?.textContent || cell.isHidden;
            if (key && drawn) watch.seen[key] ??= Date.now();
            for (const stamp of cell.node.querySelectorAll('.jp-OutputArea-output em')) {
                watch.seen[stamp.textContent] ??= Date.now();
            }
        }
        if (window.watch === watch && !notebook.isDisposed) requestAnimationFrame(frame);
    })();
}"""
# From a key to the frame after it.
KEYS = """() => {
    window.delays = [];
    document.addEventListener('keydown', event => {
        requestAnimationFrame(() => setTimeout(() => window.delays.push(performance.now() - event.timeStamp)));
    }, true);
}"""


def spread(delays: list[float]) -> str:
    high = statistics.quantiles(delays, n=20, method="inclusive")[-1]
    return f"median {statistics.median(delays):.0f} ms, 95% {high:.0f} ms, worst {max(delays):.0f} ms (n={len(delays)})"


def watched(lab: Lab, source: str) -> tuple[dict[str, float], float, int]:
    """When each thing showed, the longest freeze, and the bytes that the notebook gained."""
    lab.close_notebooks()
    lab.open(source)
    lab.run(0)
    expect(lab.notebook.locator(".jp-InputPrompt").first).to_have_text("[1]:")
    lab.page.wait_for_timeout(2000)
    size = lab.save().stat().st_size
    lab.page.evaluate(WATCH)
    lab.run(1)
    expect(lab.notebook.locator(".jp-InputPrompt").nth(1)).to_have_text("[2]:")
    lab.page.wait_for_timeout(2000)
    watch = lab.page.evaluate("window.watch")
    return watch["seen"], watch["gap"], lab.save().stat().st_size - size


def steps(lab: Lab, model: ScriptedModel, folder: Path) -> Iterator[Row]:
    toolbox, delays = Toolbox(lab.server.home), []
    for number in range(ROUNDS):
        model.replies += [submit(WRONG), submit(RIGHT), accept()]
        source = commit(folder / f"round{number}", SPREAD | {"ROUND": str(number)})
        seen = watched(lab, f"%%maketool {source}\n{STUB}")[0]
        journal = read_journal(toolbox.folder(toolbox.get("deviation").version) / "journal.jsonl")
        delays += [seen[str(entry.number)] - entry.time * 1000 for entry in journal if str(entry.number) in seen]
    plain = (
        "import time\nfrom IPython.display import Markdown\n"
        "for _ in range(25):\n    display(Markdown(f'*{time.time()}*'))\n    time.sleep(0.3)"
    )
    baseline = [shown - float(stamp) * 1000 for stamp, shown in watched(lab, plain)[0].items()]
    yield "From an event to its step on the page", spread(delays), spread(baseline)


def flood(lab: Lab, folder: Path) -> Iterator[Row]:
    source = commit(folder / "noisy", SPREAD | {"build.py": BUILD})
    _, gap, size = watched(lab, f"%%maketool {source} --run 'python build.py'\n{RIGHT}")
    assert any("unit 99999" in cell.source for cell in lab.cells())
    # Plain JupyterLab can take minutes over the whole log.
    _, plain_gap, plain_size = watched(lab, f"!python {source}/build.py 2>/dev/null | head -n 5000")
    yield "100,000 lines of log: longest freeze", f"{gap:.0f} ms", f"{plain_gap:.0f} ms for 5,000 lines"
    yield (
        "100,000 lines of log: added to the notebook",
        f"{size / 1000:,.0f} kB",
        f"{plain_size / 1000:,.0f} kB for 5,000 lines",
    )


def interrupt(lab: Lab, folder: Path) -> Iterator[Row]:
    def stopped_after(source: str) -> str:
        lab.close_notebooks()
        lab.open(source)
        lab.run_all()
        expect(lab.notebook.locator("pre:visible", has_text="42 begun")).not_to_have_count(0)
        start = time.monotonic()
        lab.command("notebook:interrupt-kernel")
        lab.idle()
        return f"{time.monotonic() - start:.2f} s"

    source = commit(folder / "slow", SPREAD | {"slow.sh": "echo $((6 * 7)) begun; sleep 600"})
    ours = stopped_after(f"%%maketool {source} --run 'bash slow.sh'\n{RIGHT}")
    yield "Interrupting a build", ours, stopped_after(f"!bash {source}/slow.sh")


def panel(lab: Lab) -> Iterator[Row]:
    def typing() -> str:
        lab.page.evaluate("window.delays.length = 0")
        for _ in range(3):
            lab.page.keyboard.type("tool_12", delay=120)
            for _ in "tool_12":
                lab.page.keyboard.press("Backspace", delay=120)
        return spread(lab.page.evaluate("window.delays"))

    toolbox = Toolbox(lab.server.home)
    record = toolbox.get("deviation")
    for number in range(999):
        copy_of(toolbox, record, f"tool_{number}")
        (lab.server.root / f"tool_{number}.txt").touch()
    lab.close_notebooks()
    lab.page.evaluate(KEYS)
    lab.command("toolmaker:show")
    expect(lab.panel).to_contain_text("1,000 tools")
    lab.panel.locator(".jp-FilterBox").click()
    ours = typing()
    lab.command("filebrowser:go-to-path", path="/")
    lab.command("filebrowser:toggle-file-filter")
    lab.page.wait_for_timeout(5000)
    lab.page.locator("#filebrowser .jp-FilterBox").click()
    yield "A key in the search box, with 1,000 tools", ours, typing()


def main() -> None:
    with tempfile.TemporaryDirectory() as name, ScriptedModel() as model:
        folder = Path(name)
        # Tall enough for every step to be drawn, since JupyterLab skips cells that are out of view.
        with JupyterServer(folder, model=model) as server, chromium(height=2000) as browser:
            lab = Lab(browser, server)
            print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
            print("| | Extension | Plain JupyterLab |\n|---|---|---|")
            for rows in (flood(lab, folder), interrupt(lab, folder), steps(lab, model, folder), panel(lab)):
                for row in rows:
                    print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
