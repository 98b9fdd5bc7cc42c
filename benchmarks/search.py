"""How well and how fast the toolbox is searched, beside words alone.

    python benchmarks/search.py TOOLBOX [--sizes 1000 10000] [--queries held_out|tuning] [--cache FOLDER]

TOOLBOX holds the corpus tools, as `benchmarks/install.py` leaves it. They are copied into a scratch toolbox, which is
filled up with tools that have the names and docstrings of scipy's, numpy's and pandas' functions.
"""

import argparse
import asyncio
import importlib
import inspect
import itertools
import json
import os
import random
import statistics
import sys
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
import psutil
import yaml
from mcp import Client, StdioServerParameters
from msgspec.structs import replace

from jupyter_toolmaker.core.lock import digest
from jupyter_toolmaker.core.record import Record
from jupyter_toolmaker.core.settings import Toolmaker, current_settings
from jupyter_toolmaker.jupyter.server.toolbox_view import ToolboxView
from jupyter_toolmaker.toolbox.search.finder import Finder
from jupyter_toolmaker.toolbox.store import Toolbox

# All of these come first, since they are nearest to the corpus: statistics, interpolation, distances, signals.
NEAR = "scipy.stats scipy.interpolate scipy.spatial scipy.spatial.distance scipy.signal scipy.optimize scipy.ndimage scipy.integrate scipy.cluster.hierarchy"
FAR = "scipy.linalg scipy.special scipy.fft scipy.sparse.csgraph scipy.sparse.linalg scipy.io numpy numpy.random pandas"


def documented(modules: str) -> list[tuple[str, str, str]]:
    """Each public function's name, package and docstring, less its examples."""
    found = []
    for module in map(importlib.import_module, modules.split()):
        for name in sorted(name for name in module.__all__ if not name.startswith("_")):
            with warnings.catch_warnings(action="ignore"):
                value = getattr(module, name)
            doc = (inspect.getdoc(value) or "").partition("\nExamples\n")[0]
            if callable(value) and len(doc) > 200:
                found.append((name, module.__name__.partition(".")[0], doc))
    random.Random(0).shuffle(found)
    return found


def distractors(like: Record) -> Iterator[Record]:
    """There are about 1,800. After that they come again, and a repeat's vector is not computed a second time."""
    real = {name: (package, doc) for name, package, doc in documented(NEAR) + documented(FAR)}
    for turn in itertools.count():
        for name, (package, doc) in real.items():
            name += "__" * turn
            lock = replace(like.lock, source=replace(like.lock.source, name=package))
            spec = replace(like.spec, name=name, doc=doc)
            yield replace(like, name=name, version=digest(name)[:12], spec=spec, lock=lock)


def fill(home: Path, corpus: list[Record], size: int) -> None:
    """Written directly: `Toolbox.add` would wait for the disk 30,000 times."""
    (home / "names").mkdir(parents=True)
    for record in (*corpus, *itertools.islice(distractors(corpus[0]), size)):
        (home / "versions" / record.version).mkdir(parents=True)
        (home / "versions" / record.version / "tool.json").write_bytes(msgspec.json.encode(record))
        (home / "names" / record.name).write_text(record.version)
    for folder in ("names", "versions"):
        os.utime(home / folder, (time.time() - 60,) * 2)


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(settings: Toolmaker, queries: list[tuple[str, str]]) -> dict[str, object]:
    def cold() -> Finder:
        finder = Finder(settings)
        finder.search("first", seconds=1e9)
        return finder

    first, again = timed(cold), timed(cold)
    tracemalloc.start()
    finder = cold()
    memory = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    found = {query: [label.name for label in finder.search(query)] for query, _ in queries}
    start = time.process_time()
    times = [timed(lambda query=query: finder.search(query)) * 1000 for query, _ in queries * 3]
    return {
        "first": sum(found[query][:1] == [name] for query, name in queries),
        "in the top three": sum(name in found[query][:3] for query, name in queries),
        "of": len(queries),
        "warm ms, median and worst": [round(statistics.median(times), 1), round(max(times), 1)],
        "warm ms of CPU, mean": round((time.process_time() - start) * 1000 / len(times), 1),
        "first search ever, s": round(first, 2),
        "first search of a process, s": round(again, 2),
        "Python's memory, MB": round(memory / 2**20),
        "missed": {query: found[query][:3] for query, name in queries if name not in found[query][:3]},
    }


async def served(settings: Toolmaker, queries: list[str], listed: int) -> dict[str, object]:
    """Through a real server and client. With every tool listed, it is the baseline for a client's context."""
    flags = ["-m", "jupyter_toolmaker", "mcp", "--max-listed", str(listed)]
    variables = dict(os.environ, TOOLMAKER_HOME=settings.home, TOOLMAKER_CACHE=settings.cache, TOOLMAKER_SHARED="")
    start, times = time.perf_counter(), []
    async with Client(StdioServerParameters(command=sys.executable, args=flags, env=variables)) as client:
        tools = await client.list_tools()
        ready = time.perf_counter() - start
        for query in queries:
            start = time.perf_counter()
            assert not (await client.call_tool("search_tools", {"query": query})).is_error
            times.append((time.perf_counter() - start) * 1000)
        (server,) = (child for child in psutil.Process().children() if "mcp" in child.cmdline())
        return {
            "tools listed": len(tools.tools),
            "characters": len(tools.model_dump_json(exclude_none=True)),
            "s from its start to the list": round(ready, 2),
            "median ms for search_tools": round(statistics.median(times), 1) if times else None,
            "resident MB": round(server.memory_info().rss / 2**20),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toolbox", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000])
    parser.add_argument("--queries", default="held_out")
    parser.add_argument("--cache", help="keep the model and vectors here; the first search is then not from nothing")
    given = parser.parse_args()
    labelled = yaml.safe_load(Path(__file__).with_name("search_queries.yaml").read_text())[given.queries]
    queries = [(query, name) for name, texts in labelled.items() for query in texts]
    corpus = [Toolbox(given.toolbox).get(name) for name in labelled]
    for size in given.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            settings = current_settings()
            settings.home, settings.cache, settings.shared = f"{scratch}/home", given.cache or f"{scratch}/cache", ""
            fill(settings.home_path, corpus, size)
            for settings.search_by_meaning in (False, True):
                method = "words and meaning" if settings.search_by_meaning else "words alone"
                print(json.dumps({"distractors": size, "by": method, **measure(settings, queries)}, indent=1))
            listing = ToolboxView(settings).listing
            seconds = [round(timed(work), 3) for work in (Toolbox(settings.home_path).versions, listing, listing)]
            print(json.dumps({"distractors": size, "s to read every record; the panel's list, cold; warm": seconds}))
            for listed, asked in ((30, [query for query, _ in queries]), (10**6, [])):
                print(json.dumps({"distractors": size, "MCP": asyncio.run(served(settings, asked, listed))}))


if __name__ == "__main__":
    main()
