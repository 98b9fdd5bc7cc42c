"""Perl: a program with the source's own modules, and those of CPAN that the conda channels have."""

import posixpath
import re
from collections.abc import Iterable
from shlex import join

from ...core.recipe import Recipe
from ...sandbox.environments.failure import Failure
from ...sandbox.output import Log
from ...sandbox.session import Session
from ..repository import Repository
from ..survey import Survey
from . import program, reading, shell
from .interface import DESCRIBE_SECONDS, Description, Needs

RANK = 3
INTERPRETERS = {".pl": "perl"}
launch = program.launch
_PERL_ITSELF = re.compile(
    r"Benchmark|Carp|Config|Cwd|Data::Dumper|Digest::(MD5|SHA)|Encode|English|Env|Errno|Exporter|Fcntl|FileHandle|FindBin|"
    r"File::(Basename|Compare|Copy|Find|Glob|Path|Spec.*|Temp|stat)|Getopt::(Long|Std)|IO::(Compress.*|Dir|File|Handle|"
    r"Select|Uncompress.*|Zlib)|IPC::(Cmd|Open.)|JSON::PP|(List|Scalar|Hash)::Util|Math::(Big.*|Complex|Trig)|POSIX|"
    r"Pod::Usage|Storable|Sys::Hostname|Term::ANSIColor|Text::(Abbrev|ParseWords|Wrap)|Time::(HiRes|Local|Piece)"
)
# Distributions that are not called after their modules.
_PACKAGES = {"Bio": "perl-bioperl", "LWP": "perl-libwww-perl", "Date": "perl-timedate"}


def detect(survey: Survey) -> bool:
    return survey.is_only("Perl") and not survey.repository.matching("(GNU)?makefile|configure")


def install(recipe: Recipe, survey: Survey) -> Recipe:
    return recipe.adding(conda=["perl"])


def owns(repository: Repository, name: str) -> bool:
    return name.lower().endswith((".pl", ".pm")) or reading.started_by(repository, name) == "perl"


def _code(repository: Repository, name: str) -> str:
    return re.sub(r"(?ms)^=[a-z].*?(^=cut|\Z)|^__(END|DATA)__.*|^[ \t]*#[^\n]*", "", repository.text(name))


def _modules(repository: Repository, name: str) -> dict[str, str]:
    """The modules that a file loads, each with the source's own file for it, or ""."""
    code = _code(repository, name)
    modules = re.findall(r"(?m)(?:^|[;{])\s*(?:use|require)\s+([A-Z]\w*(?:::\w+)*)", code)
    modules += re.findall(r"[A-Z]\w*(?:::\w+)*", " ".join(re.findall(r"\buse\s+(?:base|parent)\b([^;]*)", code)))
    files = {module: repository.matching(re.escape(module.replace("::", "/") + ".pm")) for module in modules}
    near = posixpath.dirname(name)
    return {module: min(found, key=lambda f: not f.startswith(near), default="") for module, found in files.items()}


def uses(repository: Repository, name: str) -> Iterable[str]:
    return [
        *filter(None, _modules(repository, name).values()),
        *reading.named_files(repository, _code(repository, name), name),
    ]


def equip(recipe: Recipe, needs: Needs) -> Recipe:
    repository = needs.survey.repository
    modules = {module: file for name in needs.files for module, file in _modules(repository, name).items()}
    # A distribution is called after its main module, whose name begins those of the others.
    choices = [
        [f"perl-{'-'.join(parts[:count]).lower()}" for count in range(len(parts), 0, -1)]
        + [_PACKAGES.get(parts[0], "")]
        for parts in (
            module.split("::") for module, file in modules.items() if not (file or _PERL_ITSELF.fullmatch(module))
        )
    ]
    offered = needs.offered(name for names in choices for name in names)
    packages = [next(name for name in names if name in offered) for names in choices if offered & set(names)]
    # Until 5.26 Perl looked in the working folder too, which was the script's own.
    folders = [file[: -len(module.replace("::", "/")) - 3] for module, file in modules.items() if file]
    folders += [*map(posixpath.dirname, needs.files), ""]
    path = ":".join(dict.fromkeys(f"$TOOLMAKER_REPO/{folder}".rstrip("/") for folder in folders))
    commands = re.findall(
        r"""(?:\b(?:system|exec|qx|open)\b[^"'\n]*["']|`)([^`"'\n]+)""",
        "\n".join(_code(repository, n) for n in needs.files),
    )
    return recipe.adding(
        conda=["perl", *packages, *shell.packages_for("\n".join(commands))], variables=[("PERL5LIB", path)]
    )


def describe(target: str, repository: Repository, session: Session) -> Description | None:
    """Leave the description to `program`, once the script's modules are seen to load."""
    words = [word.removeprefix("./") for word in reading.words_of(target) if word != "perl"][:1]
    if words and words[0] in repository and owns(repository, words[0]):
        asked = session.shell(join(["perl", "-c", "--", *words]), Log(None, session.context.secrets), DESCRIBE_SECONDS)
        if missing := re.search(r"Can't locate (\S+)\.pm in @INC", asked.output):
            module = missing[1].replace("/", "::")
            raise Failure("import", asked.output, headline=(
                f"{words[0]} needs the Perl module {module}, which neither the source nor the conda channels have under "
                "that name. Add --conda perl-NAME for its distribution, allow bioconda with TOOLMAKER_CONDA_CHANNELS="
                f"conda-forge,bioconda, or add --conda perl-app-cpanminus --run 'cpanm {module}'."
            ))  # fmt: skip
    return None
