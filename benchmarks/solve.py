"""Six questions from an empty toolbox, and then six related ones, against a search service on loopback. Needs a model.

    python benchmarks/solve.py FOLDER [--endpoint URL ...]     several endpoints take the questions side by side
    python benchmarks/solve.py FOLDER --serve                  only serve, and print the variables that point there
    python benchmarks/solve.py FOLDER --references             compute the known answers again, with no model

FOLDER gets the data, the toolbox and each question's log. The service offers the corpus packages among distractors.
"""

import argparse
import email
import json
import math
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from queue import Queue
from typing import Any

import yaml
from questions.asked import CORPUS, PAIRS, Question, lay_out

from jupyter_toolmaker import Tool, make
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.sources.address import parse_address
from jupyter_toolmaker.sources.fetch import Sources

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.repositories import commit
from support.search import SearchService

HERE = Path(__file__).resolve().parent / "questions"
TOLERANCE = 1e-3


def stock(service: SearchService, folder: Path) -> None:
    listed, settings = yaml.safe_load((HERE / "repositories.yaml").read_text()), current_settings()
    sources = Sources.of(settings, lambda _: None)
    for task, topics in listed["topics"].items():
        release = json.loads((CORPUS / task / "source.json").read_text())
        name, version = release["pypi"], release["version"]
        tree = sources.tree(sources.resolve(parse_address(f"pypi:{name}=={version}")))
        metadata = email.message_from_string((tree / "PKG-INFO").read_text(errors="replace"))
        readmes = [file.read_text(errors="replace") for file in sorted(tree.glob("README*"))]
        # Without their links, so that the web agent is led to no real site.
        readme = re.sub(r"https?://\S+|10\.\d{4,9}/\S+", "", "".join(readmes[:1]) or metadata.get("Description", ""))
        files = {str(file.relative_to(tree)): file.read_bytes() for file in tree.rglob("*") if file.is_file()}
        repository = commit(folder / name, files, release["released"])
        facts = {"topics": topics, "stargazers_count": 300, "pushed_at": f"{release['released']}T12:00:00Z"}
        home = service.offer(f"research/{name}", metadata["Summary"], readme, repository, **facts)
        service.release(name, version, metadata["Summary"], readme, home)
    for name, language, stars, description, readme in listed["distractors"]:
        repository = commit(folder / name, {"README.md": readme})
        service.offer(name, description, readme, repository, language=language, stargazers_count=stars)


def references() -> None:
    @cache
    def load(task: str) -> Tool:
        return make(None, CORPUS / task / "task.yaml", implementation=CORPUS / task / "reference.py")

    known = {question.name: question.reference(load) for pair in PAIRS for question in pair}
    (HERE / "expected.json").write_text(json.dumps(known, indent=1) + "\n")


def ask(question: Question, endpoints: Queue[str], folder: Path) -> dict[str, Any]:
    endpoint = endpoints.get()
    with (folder / f"{question.name}.log").open("w") as log:
        command = [sys.executable, "-m", "jupyter_toolmaker", "solve", "--yes", "--json", question.text]
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=log, env=os.environ | {"OPENAI_BASE_URL": endpoint}
        )
    endpoints.put(endpoint)
    solution = (
        json.loads(done.stdout) if not done.returncode else {"answer": None, "usage": {}, "made": [], "tools": []}
    )
    answer, known = solution["answer"], json.loads((HERE / "expected.json").read_text())[question.name]
    right = isinstance(answer, dict) and all(
        isinstance(answer.get(key), int | float) and math.isclose(answer[key], value, rel_tol=TOLERANCE, abs_tol=1e-9)
        for key, value in known.items()
    )
    row = {"question": question.name, "right": right, "calls": solution["usage"].get("calls", 0)}
    row |= {"seconds": solution["usage"].get("seconds"), "made": solution["made"], "used": solution["tools"]}
    print(json.dumps(row | {"answer": answer, "known": known}), flush=True)
    return row


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--endpoint", action="append", help="by default, OPENAI_BASE_URL")
    parser.add_argument("--serve", action="store_true")
    parser.add_argument("--references", action="store_true")
    given = parser.parse_args()
    folder = given.folder.resolve()
    (folder / "work").mkdir(parents=True)
    lay_out(folder / "work")
    os.chdir(folder / "work")
    if given.references:
        references()
        return 0
    os.environ |= {"TOOLMAKER_HOME": str(folder / "toolbox"), "TOOLMAKER_SHARED": "", "GITHUB_TOKEN": ""}
    endpoints = Queue[str]()
    for endpoint in given.endpoint or [os.environ.get("OPENAI_BASE_URL", "")]:
        endpoints.put(endpoint)
    with SearchService() as service, ThreadPoolExecutor(endpoints.qsize()) as pool:
        stock(service, folder / "repositories")
        os.environ |= service.variables
        if given.serve:
            print("export", *(f"{name}={value}" for name, value in service.variables.items()), flush=True)
            signal.pause()
        first, related = (
            list(pool.map(lambda q: ask(q, endpoints, folder), half)) for half in zip(*PAIRS, strict=True)
        )
    calls, made = ([sum(map(count, rows)) for rows in (first, related)] for count in (_calls, _made))
    for name, rows, called, new in zip(("first", "related"), (first, related), calls, made, strict=True):
        print(
            f"{name}: {sum(row['right'] for row in rows)} of {len(rows)} right, {called} model calls, {new} tools made"
        )
    return int(not all(row["right"] for row in first + related) or made[1] > 0 or calls[1] * 3 > calls[0])


def _calls(row: dict[str, Any]) -> int:
    return int(row["calls"])


def _made(row: dict[str, Any]) -> int:
    return len(row["made"])


if __name__ == "__main__":
    sys.exit(main())
