"""`--wrap`: a tool from something that the repository already has, with no model."""

import keyword
import re
from pathlib import PurePosixPath

from msgspec.structs import replace

from ..core.record import Spec
from ..sandbox.session import Session
from .languages import interpreter_for, languages
from .languages.program import command_words, is_python
from .languages.python import is_dotted_name
from .repository import Repository, imports_in


def wrapped_name(target: str) -> str:
    last = [word for word in command_words(target) if not word.startswith("-")][-1:] or ["tool"]
    path = PurePosixPath(last[0])
    stem = path.stem if interpreter_for(path.suffix) else path.name
    stem = found[1] if (found := re.fullmatch(r"[\w.]+::([\w.]+)", stem)) else re.split("[.:]", stem)[-1]
    name = re.sub(r"\W", "_", stem)
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"run_{name}"


def wrapped_use(target: str, repository: Repository) -> str:
    """Code that imports or names the target as the wrapper will, for planning what to install."""
    if is_dotted_name(target, repository):
        return f"import {target.replace(':', '.').rpartition('.')[0]}"
    if module := re.match(r"python3? -m ([\w.]+)", target):
        return f"import {module[1]}"
    if is_python(script := command_words(target)[0].removeprefix("./"), repository) and not script.endswith(".py"):
        return "\n".join([repr(target), *(f"import {m}" for m in imports_in(repository.text(script)) if m[0] != ".")])
    return repr(target) + (f"\nimport {target}" if target.isidentifier() and repository.import_folders(target) else "")


def wrap(session: Session, spec: Spec, target: str, repository: Repository) -> tuple[Spec, str]:
    """Return the spec with the target's signature and docs, and the code that calls the target."""
    language, found = next((x, found) for x in languages() if (found := x.describe(target, repository, session)))
    spec = replace(spec, parameters=found.parameters, returns=found.returns, doc=found.doc)
    return spec, language.launch(spec.name, found)
