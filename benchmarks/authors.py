"""The share of the authors' own results that a tool's environment reproduces, beside a plain `pip install` today.

    python benchmarks/authors.py [--seconds N] [NAME ...]

Both sides run the same tests, doctests and notebooks: those that reach the function which authors.yaml names.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from shlex import join

import yaml

from jupyter_toolmaker import ToolmakerError, make
from jupyter_toolmaker.core.lock import Lock
from jupyter_toolmaker.core.recipe import Recipe, Step
from jupyter_toolmaker.core.record import Record
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.installing.survey import survey
from jupyter_toolmaker.installing.toolchains import with_compilers
from jupyter_toolmaker.making.authors.finding import find_units
from jupyter_toolmaker.making.authors.results import Results, compare_with_authors
from jupyter_toolmaker.sandbox.context import RunContext
from jupyter_toolmaker.sandbox.environments import conda
from jupyter_toolmaker.sandbox.environments.replay import replay
from jupyter_toolmaker.sandbox.selection import choose_backend
from jupyter_toolmaker.sources.fetch import Sources


def plain_install(record: Record, context: RunContext) -> Lock | None:
    """Today's pip on Python 3.11, with a compiler, given the release and what its code imports."""
    source, recipe = record.lock.source, with_compilers(Recipe("3.11"))
    assert source
    packages = conda.solve(context.settings, context.target, ["python 3.11.*", "pip", *recipe.conda])
    step = Step(
        join(["python", "-m", "pip", "install", f"{source.name}=={source.version}", *record.recipe.requirements])
    )
    lock = Lock(context.target.platform, "3.11.0", source, packages, variables=recipe.variables, steps=(step,))
    try:
        replay(context, lock)
    except ToolmakerError:
        return None
    return lock


def measure(release: str, wrap: str, example: str, seconds: float) -> tuple[int, int, int]:
    """Print a row. Returns how many results we reproduce, how many pip does, and how many there are."""
    settings, start = current_settings(), time.monotonic()
    context = RunContext(settings, *choose_backend(settings, None), lambda _: None)
    try:
        record = make(f"pypi:{release}", f">>> {example}", wrap=wrap).record
    except ToolmakerError as error:
        print(f"| {release} | no tool: {str(error).splitlines()[0]} |", flush=True)
        return 0, 0, 0
    took, source = time.monotonic() - start, record.lock.source
    assert source
    found = survey(source, Sources.of(settings, context.emit).tree(source))
    units = find_units(found, record.code, [])
    ours, plain = compare_with_authors(context, found, record.lock, units, seconds), plain_install(record, context)
    theirs = compare_with_authors(context, found, plain, units, seconds) if plain else Results()
    for lock in filter(None, [plain, record.lock]):
        context.backend.remove(lock.key)
    total = max(results.compared + len(results.not_run) for results in (ours, theirs))
    counts = f"{total} | {len(ours.reproduced)} | {len(ours.differences)} | {len(ours.not_run)}"
    pip = len(theirs.reproduced) if plain else "does not install"
    print(f"| {release} | {source.date[:4]} | {record.recipe.python} | {took:.0f} | {counts} | {pip} |", flush=True)
    print(*ours.check().items, *list(ours.not_run.items())[:10], sep="\n", file=sys.stderr)
    return len(ours.reproduced), len(theirs.reproduced), total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seconds", type=float, default=60, help="for the authors' checks, on each side")
    given, releases = parser.parse_args(), yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
    print("| Release | Year | Python | Make, s | Results | Reproduced | Differ | Not run | With plain pip |")
    with tempfile.TemporaryDirectory() as os.environ["TOOLMAKER_HOME"]:
        chosen = [release for release in releases if not given.names or release.partition("==")[0] in given.names]
        rows = [measure(release, *releases[release], given.seconds) for release in chosen]
    ours, theirs, total = map(sum, zip(*rows, strict=True))
    shares = [sum(row[side] / row[2] for row in rows if row[2]) / len(rows) for side in (0, 1)]
    print(
        f"Of {total} results we reproduce {ours} and plain pip {theirs}. Mean shares: {shares[0]:.0%}, {shares[1]:.0%}."
    )
    return int(ours <= theirs)


if __name__ == "__main__":
    sys.exit(main())
