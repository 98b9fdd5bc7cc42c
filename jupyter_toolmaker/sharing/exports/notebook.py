"""The reproducibility notebook. What a reader sees in it is what runs: there is no hidden second copy of the tool."""

import base64
import copy
import io
import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ...core.lock import Lock
from ...core.render.card import headline
from ...core.render.cells import step_markdown
from ...core.render.markdown import blocks, fenced, prose
from ...core.render.trajectory import Trajectory
from ...core.settings import Toolmaker, child_variables
from ...core.spec.documents import readable
from ...core.texts import printable
from ...errors import ToolboxError
from ...sandbox.environments.bundled_files import source_tree
from ..bundles.archive import write_parts
from ..bundles.contents import Contents, source_parts
from ..bundles.notebooks import FORMAT
from ..bundles.recorded import Recorded, recorded_parts, stable_json
from ..bundles.trust import grant_parameter
from .literals import check_names, text_literal
from .parameters import free_name, parameters_cell
from .provenance import provenance

_MAX_ATTACHED = 100 * 2**20
_HOW = """This notebook builds the tool again from its lock, checks it against the results that were recorded when it was \
made, and runs it on the parameters below. It needs `jupyter-toolmaker`, and no AI model or key. Run all its cells, or:

```bash
papermill THIS.ipynb done.ipynb -p NAME VALUE
```"""


def _attached(contents: Contents, lock: Lock, settings: Toolmaker) -> str:
    file = io.BytesIO()
    write_parts(recorded_parts(Recorded(contents.recorded.cases)) | source_parts(lock, settings), file)
    return f'"""\n{base64.encodebytes(file.getvalue()).decode()}"""'


def _trajectory(contents: Contents) -> str:
    trajectory = Trajectory.of(contents.journal)
    steps = (f"### {prose(step.title)}" if step.kind == "phase" else step_markdown(step) for step in trajectory.steps)
    note = prose(trajectory.status()) if trajectory.heard else "The tool came to this toolbox without its trajectory."
    return blocks("## How it was made", note, *steps)


def _cells(contents: Contents, lock: Lock, settings: Toolmaker) -> dict[str, nbformat.NotebookNode]:
    record, results = contents.record, contents.recorded.results
    rest = {name: value for name, value in msgspec.to_builtins(record).items() if name != "code"}
    held = {
        "code": ("The function, which runs only in the tool's sandbox.", text_literal(record.code)),
        "lock": ("The spec, the recipe, and every file of the environment by its hash.", text_literal(readable(rest))),
        "recorded": (
            "What each call in the examples returned when the tool was made.",
            text_literal(json.dumps(stable_json(results), indent=1 if len(repr(results)) < 10**5 else None)),
        ),
        "attached": ("The examples, and such files as nobody else could fetch.", _attached(contents, lock, settings)),
    }
    if (size := sum(len(text) for _, text in held.values())) > _MAX_ATTACHED:
        raise ToolboxError(
            f"The notebook would hold {size // 2**20} MB of source, data and results; the limit is "
            f"{_MAX_ATTACHED // 2**20} MB. Leave out --with-data, or export a bundle."
        )
    names = "reproduction result rebuild tolerance input_folder output_folder grant relock CODE LOCK RECORDED ATTACHED"
    own = {name: free_name(name, record) for name in names.split()}

    def code(text: str) -> Any:
        return new_code_cell(re.sub(r"\$(\w+)", lambda name: own[name[1]], text))

    given = "".join(f'    "{parameter.name}": {parameter.name},\n' for parameter in record.spec.parameters)
    alias = "" if own["rebuild"] == "rebuild" else " as $rebuild"
    return {
        "title": new_markdown_cell(
            blocks(f"# {prose(record.name)}", fenced(f"{headline(record)}\n\n{record.spec.doc}"), _HOW)
        ),
        "provenance": new_markdown_cell(provenance(record, source_tree(settings, lock, lambda _: None))),
        "about-parameters": new_markdown_cell("## Parameters"),
        "parameters": new_code_cell(parameters_cell(contents), metadata={"tags": ["parameters"]}),
        "about-tool": new_markdown_cell("## The tool"),
        **{
            name: new_code_cell(
                # IPython strips `>>>` even from a string, unless its quotes begin a line.
                f"# {note}\n{own[name.upper()]} = (\n{text}\n)",
                metadata={"jupyter": {"source_hidden": name != "code"}},
            )
            for name, (note, text) in held.items()
        },
        "about-rebuild": new_markdown_cell("## Build it from the lock"),
        "rebuild": code(
            f"from jupyter_toolmaker.reproducing import rebuild{alias}\n\n$reproduction = $rebuild("
            f"$CODE, $LOCK, $RECORDED, $ATTACHED, grant=$grant, relock=$relock, format={FORMAT})"
        ),
        "about-check": new_markdown_cell(
            "## Check the recorded cases\n\nEach number must be within `tolerance` of the recorded one, relative to "
            "the larger of the two, and all else must be equal. Otherwise the run fails here."
        ),
        "check": code("$reproduction.check($tolerance)"),
        "about-run": new_markdown_cell("## Run it"),
        "run": code(f"$result = $reproduction.run({{\n{given}}}, $input_folder, $output_folder)\n$result"),
        "trajectory": new_markdown_cell(_trajectory(contents)),
    }


def _try_out(notebook: nbformat.NotebookNode, contents: Contents, settings: Toolmaker) -> None:
    """Run a copy of the notebook with the tool's grants. No output is kept, since it would show the user's paths."""
    trial, grant = copy.deepcopy(notebook), grant_parameter(contents.record.options)
    parameters = next(cell for cell in trial.cells if cell.id == "parameters")
    parameters.source += f"\n{free_name('grant', contents.record)} = {grant!r}"
    with TemporaryDirectory() as folder:
        # With no folders to look in, the kernel is this very Python, and not whichever has the name python3.
        specs = KernelSpecManager(kernel_dirs=[])
        kernel = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=specs, transport="ipc", ip=f"{folder}/k")
        try:
            NotebookClient(trial, kernel, timeout=None, startup_timeout=300).execute(
                cwd=folder, env=child_variables(settings), cleanup_kc=True
            )
        except (CellExecutionError, DeadKernelError) as error:
            reason = printable(error.evalue if isinstance(error, CellExecutionError) else str(error))
            raise ToolboxError(f"The notebook was not written, because it fails when it is run.\n{reason}") from None


def write_notebook(contents: Contents, lock: Lock, settings: Toolmaker, path: Path) -> None:
    """Write the notebook, after checking that it runs. `lock` is the tool's lock as stored on this machine."""
    check_names(contents.record)
    cells = _cells(contents, lock, settings)
    for name, cell in cells.items():
        cell.id = name
    metadata = {
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
        "language_info": {"name": "python"},
        # A sweep reads this.
        "toolmaker": {"format": FORMAT, "result": free_name("result", contents.record)},
    }
    notebook = new_notebook(cells=list(cells.values()), metadata=metadata)
    _try_out(notebook, contents, settings)
    nbformat.write(notebook, path)
