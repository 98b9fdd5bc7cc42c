"""Shell scripts, with the other scripts and the well-known programs that they run."""

import posixpath
import re
from collections.abc import Iterable

from ...core.recipe import Recipe, Step
from ...sandbox.session import Session
from ..knowledge import system_package
from ..repository import Repository
from ..survey import Survey
from . import program, reading
from .interface import Description, Needs

RANK = 4
INTERPRETERS = {".sh": "bash", ".bash": "bash", ".csh": "tcsh", ".tcsh": "tcsh", ".zsh": "zsh"}
launch = program.launch
# Programs that authors take for granted, and that a system may lack or have in another version.
_PACKAGES = {"awk": "gawk", "csh": "tcsh", "dc": "bc", "bunzip2": "bzip2", "bzcat": "bzip2"} | {
    name: name
    for name in ("bc", "bzip2", "datamash", "gawk", "gnuplot", "jq", "julia", "octave", "parallel", "perl", "pigz",
                 "tcsh", "unzip", "zip", "zsh")
}  # fmt: skip
_COMMAND = r"(?m)(?:^|[|;&`({]|\b(?:then|do|else|if|while|time|exec|xargs|nohup)\s)[ \t]*(?:\w+=\S* +)*([\w./+-]+)(?![\w./+=-])"
# Bash goes on after a missing program, so `missing x | wc -l` would give 0. A script that only probes hides the message.
_STRICT = """cat > "$CONDA_PREFIX/etc/stop-at-missing-program.sh" <<'END'
command_not_found_handle() { echo "$1: command not found" >&2; [ /dev/stderr -ef /dev/null ] || kill -USR1 $$; return 127; }
trap 'exit 127' USR1
END"""


def detect(survey: Survey) -> bool:
    return False  # there is nothing to install for a project, only for the scripts that a tool names


def install(recipe: Recipe, survey: Survey) -> Recipe:
    variables = [("BASH_ENV", "$CONDA_PREFIX/etc/stop-at-missing-program.sh")]
    return recipe.adding(steps=[Step(f'mkdir -p "$CONDA_PREFIX/etc" && {_STRICT}')], variables=variables)


def owns(repository: Repository, name: str) -> bool:
    return posixpath.splitext(name)[1].lower() in INTERPRETERS or reading.started_by(repository, name).endswith("sh")


def _code(repository: Repository, name: str) -> str:
    return re.sub(r"(?m)(^|\s)#.*", "", repository.text(name))


def packages_for(commands: str) -> list[str]:
    programs = (word for word in re.findall(_COMMAND, commands) if len(word) > 2 or word in ("R", *_PACKAGES))
    return sorted({package for word in programs if (package := _PACKAGES.get(word) or system_package(word))})


def uses(repository: Repository, name: str) -> Iterable[str]:
    code = _code(repository, name)
    bare = (
        file
        for word in set(re.findall(r"/([\w+-]+)(?![\w./+-])", code))
        for file in repository.matching(re.escape(word))
    )
    return [*reading.named_files(repository, code, name), *sorted(f for f in bare if reading.started_by(repository, f))]


def equip(recipe: Recipe, needs: Needs) -> Recipe:
    repository = needs.survey.repository
    lines = [_code(repository, name) for name in needs.files]
    lines += [
        INTERPRETERS.get(posixpath.splitext(n)[1].lower()) or reading.started_by(repository, n) for n in needs.files
    ]
    recipe = recipe.adding(conda=packages_for("\n".join(lines)))
    return install(recipe, needs.survey) if needs.target else recipe


def describe(target: str, repository: Repository, session: Session) -> Description | None:
    return None  # `program` does
