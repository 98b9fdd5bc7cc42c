"""How long a list of 10,000 tools takes to show, beside one of ten: in a terminal, a notebook and the side panel.

python benchmarks/lists.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from jupyter_client.manager import run_kernel
from msgspec.structs import replace
from support.jupyter import JupyterServer
from support.lab import Lab, chromium
from support.repositories import RIGHT, SPREAD, commit

from jupyter_toolmaker import make
from jupyter_toolmaker.core.lock import digest
from jupyter_toolmaker.core.record import Record
from jupyter_toolmaker.toolbox.store import Toolbox, encode_record

SIZES, ROUNDS = (10, 10_000), 5
# From the command that opens the panel to the first frame with a tool in it.
FIRST_PAINT = """async () => {
    const start = performance.now();
    void window.jupyterapp.commands.execute('toolmaker:show');
    do await new Promise(requestAnimationFrame); while (!document.querySelector('.tm-row'));
    return (performance.now() - start) / 1000;
}"""


def timed(work: Callable[[], object]) -> float:
    start = time.monotonic()
    work()
    return time.monotonic() - start


def store(toolbox: Toolbox, real: Record, numbers: range) -> None:
    for number in numbers:
        record = replace(real, name=f"tool{number}", version=digest(number)[:12], key=digest(number))
        toolbox.folder(record.version).mkdir(parents=True)
        (toolbox.folder(record.version) / "tool.json").write_bytes(encode_record(record))
        (toolbox.home / "names").mkdir(exist_ok=True)
        (toolbox.home / "names" / record.name).write_text(record.version)
    time.sleep(2.5)  # until the folders' times can be trusted


def command() -> float:
    return timed(
        lambda: subprocess.run([sys.executable, "-m", "jupyter_toolmaker", "list"], check=True, capture_output=True)
    )


def magic() -> tuple[float, float]:
    """A kernel's first `%tools`, and a later one."""
    with run_kernel() as kernel:

        def run(code: str) -> None:
            assert kernel.execute_interactive(code, output_hook=lambda _: None)["content"]["status"] == "ok"

        run("%load_ext jupyter_toolmaker")
        return timed(lambda: run("%tools")), statistics.median(timed(lambda: run("%tools")) for _ in range(9))


def panel(home: Path) -> float:
    """Its first opening in a new server."""
    folder = Path(tempfile.mkdtemp(dir=home.parent))
    (folder / "toolbox").symlink_to(home)
    with JupyterServer(folder) as server, chromium() as browser:
        lab = Lab(browser, server)
        lab.page.wait_for_timeout(2000)
        return float(lab.page.evaluate(FIRST_PAINT))


def measure(folder: Path, real: Record, size: int) -> dict[str, float]:
    toolbox = Toolbox(folder / "toolbox")
    os.environ["TOOLMAKER_HOME"] = str(toolbox.home)
    store(toolbox, real, range(size - ROUNDS))
    figures, after = {"`list`, the first time ever": command()}, []
    for number in range(size - ROUNDS, size):
        store(toolbox, real, range(number, number + 1))
        after.append(command())
    first, later = zip(*(magic() for _ in range(3)), strict=True)
    return figures | {
        "`list`, after a tool was added": statistics.median(after),
        "`list`": statistics.median(command() for _ in range(ROUNDS)),
        "`%tools`, a kernel's first": statistics.median(first),
        "`%tools`, again": statistics.median(later),
        "The panel's first paint": statistics.median(panel(toolbox.home) for _ in range(3)),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        os.environ["TOOLMAKER_HOME"] = f"{name}/maker"
        real = make(commit(Path(name, "spread"), SPREAD), RIGHT).record
        few, many = (measure(Path(name, str(size)), real, size) for size in SIZES)
    print("| | 10 tools | 10,000 tools | Ratio |\n|---|---|---|---|")
    for what, seconds in few.items():
        print(f"| {what} | {seconds * 1000:,.0f} ms | {many[what] * 1000:,.0f} ms | {many[what] / seconds:.1f} |")


if __name__ == "__main__":
    main()
