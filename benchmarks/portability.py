"""Whether exported tools return their expected values elsewhere: with an empty toolbox, an empty cache and no model.

    python benchmarks/portability.py [--only FORM,...] [--thorough TASK,...] [TASKS_DIR ...]

Every task goes as a notebook under papermill and as a bundle. The thorough ones also go as an offline bundle with the
network off (`unshare -n`, so run this as root), as a built Docker image, through ToolArena's two files, and into the
other sandbox. Each trial has a toolbox and a cache of its own. Tools are made, under bubblewrap, in the usual ones.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import copy, copytree
from typing import Any

import nbformat
import yaml

from jupyter_toolmaker import make
from jupyter_toolmaker.cli import benchmark
from jupyter_toolmaker.core.files import remove_tree
from jupyter_toolmaker.core.network import certificates
from jupyter_toolmaker.core.record import Invocation
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.core.spec.tasks import parse_task

COMMAND = [sys.executable, "-m", "jupyter_toolmaker"]
# Compiled, on Python 3.6; on Python 3.7, with a figure; and with dependencies that have no wheels.
THOROUGH = "transit_model_residuals,motif_information_logo,cox_hazard_ratios"
# The calling convention of ToolArena's harness: keyword arguments in, JSON out, on the image's own Python.
HARNESS = "import json, runpy, sys; print(json.dumps(runpy.run_path('implementation.py')[sys.argv[1]](**json.loads(sys.argv[2]))))"
Call = Callable[[dict[str, Any], Path, Path], Any]


def run(*command: object, **options: Any) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))[:200]} failed:\n{(done.stdout + done.stderr)[-3000:]}")
    return done.stdout


@dataclass
class Trial:
    folder: Path
    name: str
    made_in: str
    scratch: Path
    size: int = 0

    def export(self, kind: str, name: str, *flags: str) -> Path:
        path = self.scratch / name
        run(*COMMAND, "export", self.name, "--format", kind, "--to", path, "--sandbox", "bubblewrap", *flags)
        self.size = sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
        return path

    def elsewhere(self, sandbox: str = "bubblewrap") -> dict[str, Any]:
        variables = {k: v for k, v in os.environ.items() if not k.startswith(("OPENAI_", "TOOLMAKER_"))}
        variables |= {"TOOLMAKER_HOME": str(self.scratch / "toolbox"), "TOOLMAKER_CACHE": str(self.scratch / "cache")}
        variables |= {"TOOLMAKER_SANDBOX": sandbox, "TOOLMAKER_DOCKER_IMAGE": current_settings().docker_image}
        return {"env": variables, "cwd": self.scratch}

    def problems(self, call: Call, most: int | None = None) -> list[str]:
        """Of the task's hidden invocations first, which no export holds, and then of its example."""
        task = parse_task((self.folder / "task.yaml").read_text())
        expected = json.loads((self.folder / "expected.json").read_text())
        invocations: dict[str, Invocation | None] = {**task.tests, "example": task.spec.invocation}
        found = []
        for name, invocation in list(invocations.items())[:most]:
            assert invocation
            inputs, outputs = self.scratch / name / "input", self.scratch / name / "output"
            inputs.mkdir(parents=True)
            outputs.mkdir()
            for source, target in invocation.mounts:
                (inputs / target).parent.mkdir(parents=True, exist_ok=True)
                path = self.folder / "data" / source
                (copytree if path.is_dir() else copy)(path, inputs / target)
            want = expected[name]
            rtol = want.get("rtol", expected.get("rtol", 1e-6))
            found += benchmark.differences(call(invocation.arguments, inputs, outputs), want["result"], rtol, name)
            found += [f"{name} wrote no {file}" for file in want.get("files", ()) if not (outputs / file).is_file()]
        return found


def notebook(trial: Trial) -> list[str]:
    path, done = trial.export("notebook", "tool.ipynb", "--with-data"), trial.scratch / "done.ipynb"
    read = nbformat.read(path, 4)
    read.cells.append(nbformat.v4.new_code_cell("import json; print(json.dumps(result))"))
    nbformat.write(read, path)

    def call(arguments: dict[str, Any], inputs: Path, outputs: Path) -> Any:
        given = arguments | {"input_folder": str(inputs), "output_folder": str(outputs)}
        papermill = [sys.executable, "-m", "papermill", "--start-timeout", 300]
        run(*papermill, path, done, "-y", yaml.safe_dump(given), **trial.elsewhere())
        cells = nbformat.read(done, 4).cells
        checked = next(cell for cell in cells if cell.id == "check").outputs[0].text
        if not checked.startswith("1 of 1 "):
            raise RuntimeError(checked)
        return json.loads(cells[-1].outputs[0].text)

    return trial.problems(call, most=1)


def _imported(trial: Trial, path: Path, sandbox: str, *prefix: str) -> list[str]:
    run(*prefix, *COMMAND, "import", path, **trial.elsewhere(sandbox))

    def call(arguments: dict[str, Any], inputs: Path, outputs: Path) -> Any:
        flags = ["--args", json.dumps(arguments), "--input", inputs, "--output", outputs]
        return json.loads(run(*prefix, *COMMAND, "call", trial.name, *flags, **trial.elsewhere(sandbox)))

    try:
        return trial.problems(call)
    finally:
        if sandbox == "docker":  # its images are the daemon's, and would outlive the cache
            run(*COMMAND, "gc", "--all", **trial.elsewhere(sandbox))


def bundle(trial: Trial) -> list[str]:
    return _imported(trial, trial.export("bundle", "tool.zip"), "bubblewrap")


def offline(trial: Trial) -> list[str]:
    return _imported(trial, trial.export("bundle", "tool.zip", "--offline"), "bubblewrap", "unshare", "-n")


def other_sandbox(trial: Trial) -> list[str]:
    return _imported(trial, trial.export("bundle", "tool.zip"), "bubblewrap" if trial.made_in == "docker" else "docker")


@contextmanager
def _image(context: Path, network: str) -> Iterator[str]:
    tag = f"toolmaker-portability-{os.getpid()}"
    built = run("docker", "build", "--force-rm", "--network", network, "-t", tag, context)
    try:
        yield tag
    finally:
        # Each stage ends in an image, and only the last has a name.
        stages = [part.split()[-1] for part in built.split("\nStep ") if " ---> " in part and "install.sh" in part]
        subprocess.run(["docker", "rmi", tag, *stages[-1:]], capture_output=True)


def _in_container(trial: Trial, *command: str) -> list[str]:
    def call(arguments: dict[str, Any], inputs: Path, outputs: Path) -> Any:
        mounts = ["-v", f"{inputs}:/mount/input:ro", "-v", f"{outputs}:/mount/output"]
        return json.loads(run("docker", "run", "--rm", "--network", "none", *mounts, *command, json.dumps(arguments)))

    return trial.problems(call)


def docker(trial: Trial) -> list[str]:
    with _image(trial.export("docker", "context"), "none") as tag:
        return _in_container(trial, tag)


def toolarena(trial: Trial) -> list[str]:
    """In an image that has what the harness's has and install.sh uses: Python, git and this machine's certificates."""
    context = trial.export("toolarena", "context")
    copy(certificates(), context / "certificates.pem")
    (context / "Dockerfile").write_text(f"""FROM {current_settings().docker_image}
COPY certificates.pem /
ENV SSL_CERT_FILE=/certificates.pem
WORKDIR /workspace
COPY install.sh implementation.py ./
RUN apt-get update -q && apt-get install -qy --no-install-recommends python3 git && ./install.sh
""")
    with _image(context, "host") as tag:
        return _in_container(trial, tag, "python3", "-c", HARNESS, trial.name)


EVERY, MORE = (notebook, bundle), (offline, docker, other_sandbox, toolarena)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", type=Path, default=[Path(__file__).parent / "corpus"])
    parser.add_argument("--only", default=",".join(form.__name__ for form in EVERY + MORE))
    parser.add_argument("--thorough", default=THOROUGH)
    given, rows = parser.parse_args(), []
    for folder in (folder.resolve() for tasks in given.tasks for folder in benchmark.task_folders(tasks)):
        forms = EVERY + MORE * (folder.name in given.thorough.split(","))
        for form in (form for form in forms if form.__name__ in given.only.split(",")):
            tool = make(None, folder / "task.yaml", implementation=folder / "reference.py", sandbox="bubblewrap")
            trial = Trial(folder, tool.record.name, tool.record.sandbox, Path(tempfile.mkdtemp()))
            start = time.monotonic()
            try:
                problems = form(trial)
            except RuntimeError as error:
                problems = [str(error)]
            finally:
                remove_tree(trial.scratch)
            seconds = round(time.monotonic() - start)
            rows.append({"task": folder.name, "form": form.__name__, "ok": not problems, "bytes": trial.size})
            print(json.dumps(rows[-1] | {"seconds": seconds, "problems": problems}), flush=True)
    print(f"{sum(bool(row['ok']) for row in rows)} of {len(rows)} returned their expected values")
    return int(not all(row["ok"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
