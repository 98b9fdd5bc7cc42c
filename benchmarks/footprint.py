"""What the package adds to a kernel's start, and with --install to the disk.

    python benchmarks/footprint.py [--install]

Times are CPU time, the median of seven new processes. It exits non-zero if `%load_ext` takes more than 0.2 s.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

TARGET_SECONDS = 0.2
LOADING = """
import json, time
from IPython.core.interactiveshell import InteractiveShell
shell, times = InteractiveShell.instance(), [time.process_time()]
for name in ("jupyter_toolmaker", "autoreload"):
    shell.run_line_magic("load_ext", name)
    times.append(time.process_time())
print(json.dumps([times[0], times[1] - times[0], times[2] - times[1]]))
"""


def loading() -> bool:
    runs = [json.loads(subprocess.check_output([sys.executable, "-c", LOADING])) for _ in range(8)][1:]
    shell, ours, theirs = map(statistics.median, zip(*runs, strict=True))
    print(f"%load_ext jupyter_toolmaker: {ours * 1000:.0f} ms (target {TARGET_SECONDS * 1000:.0f} ms)")
    print(f"baselines: starting IPython {shell * 1000:.0f} ms, %load_ext autoreload {theirs * 1000:.0f} ms")
    return bool(ours <= TARGET_SECONDS)


def sizes(site: Path) -> None:
    """Print the whole install, and for each requirement what would go without it."""
    installed = {canonicalize_name(found.name): found for found in distributions(path=[str(site)])}

    def requirements(name: str, extras: Iterable[str] = ()) -> list[Requirement]:
        stated = map(Requirement, installed[canonicalize_name(name)].requires or ())
        return [r for r in stated if not r.marker or any(r.marker.evaluate({"extra": e}) for e in ("", *extras))]

    def closure(waiting: list[Requirement]) -> set[str]:
        seen = set[tuple[str, frozenset[str]]]()
        while waiting:
            requirement = waiting.pop()
            if (key := (canonicalize_name(requirement.name), frozenset(requirement.extras))) not in seen:
                seen.add(key)
                waiting += requirements(*key)
        return {name for name, _ in seen}

    def row(title: str, names: set[str]) -> None:
        files = (Path(str(file.locate())) for name in names for file in installed[canonicalize_name(name)].files or ())
        print(f"{title}: {sum(file.stat().st_size for file in files if file.exists()) / 1e6:.1f} MB in {len(names)}")

    ours, everything = requirements("jupyter-toolmaker"), closure([Requirement("jupyter-toolmaker")])
    row("everything", everything)
    row("baseline, JupyterLab and pandas alone", closure([Requirement("jupyterlab"), Requirement("pandas")]))
    for requirement in ours:
        if own := closure(list(ours)) - closure([other for other in ours if other is not requirement]):
            row(f"only for {requirement.name}", own)


def install() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([f"{folder}/bin/pip", "install", "-q", "--no-compile", Path(__file__).parent.parent], check=True)
        sizes(next(Path(folder).glob("lib/*/site-packages")))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--install", action="store_true", help="install into a new environment, and measure that")
    if parser.parse_args().install:
        install()
    sys.exit(not loading())
