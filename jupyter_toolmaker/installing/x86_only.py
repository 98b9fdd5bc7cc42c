"""Recognising code that exists only for x86. On Arm, repairs would trade the authors' versions for later ones."""

import re
from contextlib import suppress

from ..core.python_versions import series
from ..errors import InstallError
from ..sandbox.context import RunContext
from ..sandbox.environments import conda
from ..sandbox.environments.builder import Failed
from ..sandbox.environments.failure import Failure
from ..sandbox.environments.x86_packages import OnlyForX86
from ..sandbox.platforms import ARM, X86
from ..sandbox.protocol import Target
from .pythons import pythons_with_wheels
from .survey import Survey

_DEBIAN = Target(X86, "2.36")  # as the default image is
_X86_INSTRUCTIONS = re.compile(
    r"""(?:unrecognized command.line option|unsupported option) ['‘"]?-m(?:64|sse|ssse|avx|fma|popcnt|bmi|fpmath)[\w.=]*"""
    r"|\b(?:[xeptsniw]mmintrin|x86intrin|cpuid)\.h'?:? (?:No such file|file not found)"
    r"|only meant to be used on x86"
)
_X86_PROGRAM = re.compile(rb"\x7fELF.{14}\x3e\x00", re.DOTALL)


class NeedsX86(InstallError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"{reason} Make the tool with --rebuild --sandbox docker and TOOLMAKER_DOCKER_PLATFORM=linux/amd64, "
            "which runs it under emulation."
        )
        self.reason = reason


def _conda_has_it(failed: Failed, context: RunContext) -> bool:
    recipe = failed.recipe
    with suppress(Failure):
        specs = (f"python {recipe.python}.*", *recipe.conda)
        return bool(conda.solve(context.settings, _DEBIAN, specs, recipe.conda_date, recipe.gpu))
    return False


def _has_x86_wheels_alone(name: str, version: str, python: str, platform: str) -> bool:
    return series(python) in {*pythons_with_wheels(name, version, X86)} - {
        *pythons_with_wheels(name, version, platform)
    }


def _reason(failed: Failed, context: RunContext, survey: Survey) -> str:
    failure, source, platform = failed.failure, survey.source, context.target.platform
    if isinstance(failure, OnlyForX86):
        return failure.line
    if failure.stage == "conda":
        wanted = ", ".join([f"Python {failed.recipe.python}", *failed.recipe.conda])
        return f"conda-forge has {wanted} for x86, and not for {platform}." if _conda_has_it(failed, context) else ""
    if failure.stage in ("metadata", "dependency", "build", "setup") and (
        found := _X86_INSTRUCTIONS.search(failure.log)
    ):
        return f"The code is written for x86 processors ({found[0]})."
    # The releases that were built from source here: a dependency, or the tool's own.
    built = re.findall(
        r"Failed to (?:download and )?build\s+`([\w.-]+)(?:==| @ \S*-)(\d[\w.!+]*?)(?:\.tar\.\w+|\.zip)?`", failure.log
    )
    if source and source.kind == "pypi" and failure.stage not in ("resolve", "asset", "call"):
        built.append((source.name, source.version))
    for name, version in built:
        if _has_x86_wheels_alone(name, version, failed.recipe.python, platform):
            return f"{name} {version} has wheels for x86 and none for {platform}, and does not build ({failure})."
    return ""


def raise_if_only_for_x86(failed: Failed, context: RunContext, survey: Survey) -> None:
    if context.target.platform in ARM and (reason := _reason(failed, context, survey)):
        raise NeedsX86(reason)


def raise_if_built_for_x86(failure: Failure, context: RunContext, survey: Survey) -> None:
    """For a failure that no rule repaired: the source may hold the program or library, but built for x86 alone."""
    words = set(re.findall(r"[\w+-]+", failure.line)) if context.target.platform in ARM else set()
    for name in survey.repository.files if words else ():
        if name.rpartition("/")[2].partition(".")[0] in words:
            with suppress(OSError), (survey.repository.root / name).open("rb") as file:
                if _X86_PROGRAM.match(file.read(20)):
                    raise NeedsX86(f"The source has {name} only as built for x86.")
