"""What the user reads when no repair helped: the cause, what was tried, and the next thing to do."""

import re

from ..core.texts import shortened
from ..errors import InstallError, MakeError, ToolmakerError
from ..installing import timeline
from ..installing.repairs import cause_of
from ..installing.survey import Survey
from ..sandbox.environments.builder import Failed
from ..sandbox.environments.failure import Failure

_IN_A_COPY = "Correct it in a copy of the repository and give that folder, or add --prepare with a command that does."
# For the first symptom in the failure's line, the advice. {0} is what the symptom captured.
_ADVICE = {
    r"cannot find -l([\w+-]+)|\b(lib[\w+.-]+?)\.so[\d.]*: cannot open": (
        "The library `{0}` is not there. Add --conda with the package that has it, or --run with the command that builds it."
    ),
    r"fatal error: (\S+): No such file": "Add --conda with the package that has {0}, or --prepare with a command that writes it.",
    r"(nvcc|CUDA_HOME)": "This build needs CUDA. Add --gpu and --conda cuda-nvcc on a machine with a GPU.",
    r"""([\w.+-]+): (?:[Cc]ommand )?not found|Can't exec "([\w.+-]+)""": "Add --conda with the package that has the program `{0}`.",
    r"No module named '?([\w.]+)": "Add --with and the package, or the version of it, that has `{0}`.",
    r"the precision of (\S+) is not known": "Add --run with the authors' f2py command, and a .f2py_f2cmap file for {0}.",
    r"undefined reference to .([\w:]+)": "Nothing that is linked defines `{0}`. Add --run with a build command that names its file or library.",
    r"No rule to make target .([^']+)'": "The source lacks {0}. Add --prepare with a command that puts it there.",
    r"([\w.+-]+\.(?i:c|cc|cpp|cxx|h|hpp|f|for|f\d\d|pyx|pxd|java):\d+)": "The compiler rejects {0}. " + _IN_A_COPY,
    r"No such file or directory: '([^']+)'": "Nothing is at {0}. If it is your file, pass it as an argument; if it is a download, add --asset URL.",
    r"may be from (.+), which could not be installed": "Give --env JULIA_PKG_SERVER for a mirror that has {0}.",
    r"If (\S+) is from Bioconductor": "Allow the channel that has {0}, or add --run with a command that installs it.",
    r"MATLAB's `(\w+)`, which Octave lacks": "Add --prepare with a command that writes a file {0}.m which does its work.",
    r"OctaveError: (parse error)|(syntax error) near line": "Octave cannot read this MATLAB. " + _IN_A_COPY,
    r"JuliaError: .*(ParseError|syntax:)": "Today's Julia cannot read this code. " + _IN_A_COPY,
    r"^KeyError: '([A-Z][A-Z\d_]+)'$": "If the code reads {0} from the environment, set it and add --env {0}.",
}


def _place(failure: Failure, survey: Survey) -> tuple[str, str]:
    """Whose code raised the error ("tool", "source", a package's name, or ""), and where."""
    frames = re.findall(r'File "([^"]+)", line (\d+)', failure.log)
    if not frames:
        return "", ""
    path, number = frames[-1]
    if path == "setup.py" or not path.startswith("<"):
        inner = re.sub(r".*/(site-packages|workspace/[^/]+)/", "", path)
        if survey.repository.matching(re.escape(inner)):
            return "source", f"{inner}, line {number}"
        return (inner.partition("/")[0].removesuffix(".py") if "/site-packages/" in path else ""), ""
    return ("" if path == "<string>" and failure.stage not in ("import", "call") else "tool"), ""


def next_step(failed: Failed, survey: Survey) -> str:
    failure, line = failed.failure, failed.failure.line
    if failure.downloads:
        return f"It tried to download {failure.downloads[0]}. Calls are offline; --asset fetches it first."
    if limit := re.search(r"TOOLMAKER_(MAX_\w+|\w+_SECONDS)", line):
        return (
            f"Use a smaller example, or raise {limit[0]}."
            if failure.stage == "call"
            else f"Make room, or raise {limit[0]}."
        )
    if failure.stage == "asset":
        return "Check that address, or download the file yourself and give its path to --asset."
    if failure.stage == "conda":
        return f"Give --conda a version that conda-forge has for Python {failed.recipe.python}, or add its channel to TOOLMAKER_CONDA_CHANNELS."
    for symptom, advice in _ADVICE.items():
        if found := re.search(symptom, line):
            return advice.format(next(filter(None, found.groups())))
    if failure.stage == "resolve":
        return "Settle the package that is named there with --with NAME==VERSION, which overrules every other pin."
    if failure.stage == "dependency" and failure.package:
        return (
            f"Take {failure.package} ready built: add --conda {failure.package}, or --with a version that has a wheel."
        )
    whose, place = _place(failure, survey)
    if whose == "source" and re.match(r"(Syntax|Indentation|Tab)Error", line):
        return f"Python {failed.recipe.python} cannot read {place}. {_IN_A_COPY}"
    if failure.stage == "setup":
        return "Add --run with a command that works in its place, or --prepare with one that supplies what it lacks."
    if whose == "tool":
        own = "If that name is your own, import or define it in the tool's cell."
        return (
            own if line.startswith("NameError") else "Correct your function or its example: the error is raised there."
        )
    if whose == "source":
        return f"See what {place} expects, and give it that: other arguments in the example, or a package with --with."
    if whose:
        return f"{whose} raised this. Check the example's arguments, or add --with and the version of {whose} that the authors used."
    if failure.stage in ("import", "call"):
        return "Check the example's arguments against the repository's README."
    return "If the README names a step that comes before installing, add it with --prepare."


def _headline(failure: Failure) -> str:
    if failure.stage in ("import", "call"):
        return f"The tool fails: {failure}"
    if failure.package and failure.stage in ("setup", "dependency"):
        return f"The install failed: {failure} (in `{shortened(' '.join(failure.package.split()), 120)}`)"
    return f"The install failed: {failure}"


def explained(failed: Failed, survey: Survey) -> ToolmakerError:
    failure, cause = failed.failure, cause_of(failed)
    running = failure.stage in ("import", "call")
    lines = [_headline(failure)]
    if running:
        lines += ["", *failure.log.rstrip().splitlines()[-12:], ""]
    tried = failed.tried or [f"{timeline.described(failed.recipe)}. No repair fits this error."]
    lines += ["Tried:", *(f"- {sentence}" for sentence in dict.fromkeys(tried))]
    # A rule that knows the cause mostly knows the next step too.
    advice = cause if " --" in cause else f"{cause} {next_step(failed, survey)}".strip()
    return (MakeError if running else InstallError)("\n".join([*lines, f"Next: {advice}"]))
