"""Time and memory at 100,000 files, 2 GB and 10,000 tools, beside a tenth of each and next to nothing.

    python benchmarks/scale.py [--shrink N] [files] [bytes] [tools]

It works in a toolbox and a cache of its own, in the temporary folder, and needs 10 GB there. It fails if the largest size
costs over twice as much a unit as the tenth, once the cost of next to nothing is taken off both. Each command starts with all files written out,
since deleting those that the kernel still holds is many times quicker, and the smaller sizes would get that alone.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from jupyter_toolmaker.core.files import remove_tree
from jupyter_toolmaker.core.lock import digest
from jupyter_toolmaker.toolbox.store import Toolbox, encode_record

Cost = tuple[float, float]  # seconds, and the largest process's megabytes
Costs = Iterator[tuple[str, Cost]]
BODY = 'def answer(n: int) -> int:\n    """\n    >>> answer(21)\n    42\n    """\n    import lab\n    return lab.double(n)\n'
# A difference that is smaller than this is noise.
FLOOR = (1.0, 10.0)


def cost(*arguments: object) -> Cost:
    return cost_of(sys.executable, "-m", "jupyter_toolmaker", *arguments)


def cost_of(*command: object) -> Cost:
    os.sync()
    start = time.monotonic()
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read())
    return time.monotonic() - start, usage.ru_maxrss / 1024


def repository(folder: Path) -> Path:
    (folder / "lab").mkdir()
    (folder / "lab/lab.py").write_text("def double(n):\n    return 2 * n\n")
    (folder / "answer.py").write_text(BODY)
    return folder / "lab"


def life_of_a_tool(lab: Path) -> Costs:
    making = ("make", lab.parent / "answer.py", "--repo", lab)
    yield "make", cost(*making)
    yield "make again", cost(*making)
    yield "call", cost("call", "answer", "--args", "[1]")
    yield "show", cost("show", "answer")
    yield "rm", cost("rm", "answer")
    yield "gc", cost("gc")
    yield "baseline: `cp -R` of the source", cost_of("cp", "-R", lab, lab.parent / "copy")
    yield "baseline: `rm -R` of that", cost_of("rm", "-R", lab.parent / "copy")


def many_files(folder: Path, count: int) -> Costs:
    """Packages of fifty modules and fifty data files."""
    lab = repository(folder)
    for number in range(count):
        package, place = lab / f"package{number // 100}", number % 100
        package.mkdir(exist_ok=True)
        name = "__init__.py" if not place else f"part{place}.{'py' if place % 2 else 'csv'}"
        (package / name).write_text(f"def value():\n    return {number}\n")
    return life_of_a_tool(lab)


def many_bytes(folder: Path, megabytes: int) -> Costs:
    lab = repository(folder)
    with (lab / "weights.bin").open("wb") as file:
        file.writelines(os.urandom(2**20) for _ in range(megabytes))
    return life_of_a_tool(lab)


def many_tools(folder: Path, count: int) -> Costs:
    """Copies of one real record, each with its own name, version and key."""
    lab, toolbox = repository(folder), Toolbox(Path(os.environ["TOOLMAKER_HOME"]))
    cost("make", "--repo", lab, "--wrap", "lab.double")
    real = toolbox.get("double")
    for number in range(count):
        record = replace(real, name=f"tool{number}", version=digest(number)[:12], key=digest(number))
        toolbox.folder(record.version).mkdir()
        (toolbox.folder(record.version) / "tool.json").write_bytes(encode_record(record))
        for pointer in (f"names/{record.name}", f"keys/{record.key}"):
            (toolbox.home / pointer).write_text(record.version)
    yield from life_of_a_tool(lab)


AXES = {"files": (many_files, 100_000), "bytes": (many_bytes, 2048), "tools": (many_tools, 10_000)}


def measure(axis: str, size: int, scratch: Path) -> dict[str, Cost]:
    folder = scratch / "run"
    folder.mkdir()
    os.environ["TOOLMAKER_HOME"] = str(folder / "toolbox")
    try:
        return dict(AXES[axis][0](folder, size))
    finally:
        remove_tree(folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("axes", nargs="*", default=list(AXES), metavar="|".join(AXES))
    parser.add_argument("--shrink", type=int, default=1, help="divide every size by this")
    given, in_proportion = parser.parse_args(), True
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["TOOLMAKER_CACHE"] = str(scratch / "cache")
        measure("files", 0, scratch)  # fetches uv and the channel's index, which no later run pays for
        for axis in given.axes:
            sizes = (0, AXES[axis][1] // given.shrink // 10, AXES[axis][1] // given.shrink)
            runs = [measure(axis, size, scratch) for size in sizes]
            print(f"\n| {axis} | " + " | ".join(f"{size:,}{' MB' * (axis == 'bytes')}" for size in sizes) + " |")
            print("|---|---|---|---|")
            for command in runs[0]:
                costs = [run[command] for run in runs]
                print(f"| {command} | " + " | ".join(f"{s:.1f} s, {mb:.0f} MB" for s, mb in costs) + " |", flush=True)
                for floor, nothing, tenth, whole in zip(FLOOR, *costs, strict=True):
                    in_proportion &= command.startswith("baseline") or whole - nothing <= 20 * max(
                        tenth - nothing, floor
                    )
    print("\nin proportion" if in_proportion else "\nOUT OF PROPORTION")
    return int(not in_proportion)


if __name__ == "__main__":
    sys.exit(main())
