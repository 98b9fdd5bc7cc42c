"""Rules for requirements that cannot be resolved as they are written."""

import re
import zipfile
from email import message_from_bytes
from pathlib import Path
from re import Match
from shlex import join
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from ...core.downloads import download
from ...core.recipe import Metadata, Step
from ...errors import SpecError
from ...sandbox.environments.failure import Stage
from ...sandbox.environments.requirements import name_of, parse_requirement
from ...sandbox.platforms import ARM
from ...sources.index import releases
from .. import timeline
from ..knowledge import CPU_BUILDS, CUDA_ONLY, RENAMED
from .rule import BUILDING, CHOSEN, RUNNING, Case, Remedy, first_group, rule

_RESOLVING: tuple[Stage, ...] = ("resolve", "metadata")
# Imports a few of the packages' modules that use numpy's C interface, and fails if numpy complains.
_IMPORT_COMPILED_MODULES = r"""cd "$(python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')"
for file in $(python -m pip show -f {} | grep '\.so$' | xargs -r grep -l 'compiled against' | head -5); do
  python -c "import $(echo "${{file%%.*}}" | tr / .)" 2>&1 | grep 'against .*API version' && exit 1
done; true"""


def _may_change(case: Case, name: str) -> bool:
    """Tell whether a rule may change this package: not if the user pinned it, or named its release as the source."""
    source = case.survey.source
    named = [source.name] if source and case.recipe.project == "published" else []
    return name not in map(name_of, (*case.plan.recipe.pins, *named))


def _loosened(case: Case, *names: str) -> Remedy | None:
    free = [
        name
        for name in dict.fromkeys(map(name_of, names))
        if _may_change(case, name) and name not in case.recipe.loosened
    ]
    sentence = f"The pinned version of {', '.join(free)} cannot be installed here, so the pin is lifted."
    return Remedy(case.recipe.adding(loosened=free), sentence) if free else None


@rule(_RESOLVING, r"Metadata for `([\w.-]+)` \(v([\w.+!]+)\) could not be parsed")
def misspelt_metadata(case: Case, match: Match[str]) -> Remedy | None:
    name, version = match.groups()
    wheels = [file for file in releases(name) if file.wheel and str(file.version) == version]
    if not wheels:
        return None
    with (
        TemporaryDirectory() as folder,
        zipfile.ZipFile(download(Path(folder), wheels[0].url, wheels[0].sha256)) as wheel,
    ):
        metadata = message_from_bytes(
            wheel.read(next(n for n in wheel.namelist() if n.endswith(".dist-info/METADATA")))
        )
    requires = tuple(str(r) for r in map(parse_requirement, metadata.get_all("Requires-Dist", [])) if r)
    sentence = f"{name} {version} spells its requirements in a way that is no longer accepted, so they are restated."
    return Remedy(case.recipe.adding(metadata=[Metadata(name, version, requires)]), sentence)


@rule(
    BUILDING,
    r"Failed to (?:download and )?build\s+`([\w.-]+)|([\w.-]+) was not found in the package registry|no versions of ([\w.-]+)",
)
def renamed_distribution(case: Case, match: Match[str]) -> Remedy | None:
    old = name_of(first_group(match))
    if new := RENAMED.get(old):
        return Remedy(case.recipe.adding(dropped=[old], requirements=[new]), f"{old} is really called {new}.")
    return None


@rule(
    (CHOSEN, *_RESOLVING),
    r"(?<![\w.-])([\w-]*(?:gpu|cupy|nvidia|cuda|flash-attn)[\w-]*)(?===| was not found| has no)",
)
def gpu_build_on_a_cpu(case: Case, match: Match[str]) -> Remedy | None:
    name = name_of(match[1])
    # torch loads its CUDA libraries on import, so it needs another build and not just their removal.
    needed_by_torch = name.startswith(("nvidia", "cuda")) and "torch==" in case.log
    if case.recipe.gpu or not _may_change(case, name) or needed_by_torch:
        return None
    if name in CPU_BUILDS:
        sentence = f"The tool is for a CPU, so {CPU_BUILDS[name]} takes the place of {name}."
        return Remedy(case.recipe.adding(dropped=[name], requirements=[CPU_BUILDS[name]]), sentence)
    sentence = f"The tool is for a CPU, so {name} is left out."
    return Remedy(case.recipe.adding(dropped=[name]), sentence) if CUDA_ONLY.match(name) else None


@rule([CHOSEN], r"^torch==(\d+\.\d+)")
def torch_for_a_cpu(case: Case, match: Match[str]) -> Remedy | None:
    if case.recipe.gpu or not _may_change(case, "torch") or any(name == "torch_for_a_cpu" for name, _ in case.tried):
        return None
    if case.lock and case.lock.platform in ARM and not re.search(r"(?m)^nvidia-", case.log):
        return None  # the index's build is for a CPU already
    # Companions are compiled against one build of torch, so they must come from the same place.
    companions = re.findall(r"(?m)^(torchvision|torchaudio)==", case.log)
    major, number = match[1].split(".")
    recipe = case.recipe.adding(
        conda=[f"pytorch-cpu <{major}.{int(number) + 1}", *companions], loosened=["torch", *companions]
    )
    sentence = "The index's torch brings gigabytes of CUDA, so conda-forge's build for a CPU is used."
    return Remedy(replace(recipe, conda_date=None), sentence)


@rule(RUNNING, r"Transformers does not recognize this architecture|configuration_auto\.py.*\n(?:.*\n){1,2}KeyError")
def model_is_newer_than_transformers(case: Case, _: Match[str]) -> Remedy | None:
    """A model joins transformers only after it is trained, so its authors' pin is older."""
    if not _may_change(case, "transformers"):
        return None
    names = [
        name for name in ("transformers", "tokenizers", "huggingface-hub", "safetensors") if _may_change(case, name)
    ]
    stated = case.survey.packaging.requirements if case.survey.packaging else []
    lines = (*stated, *case.recipe.requirements, *case.recipe.constraints)
    pinned = {name_of(line) for line in lines if re.search("[<=]", line)} - {*case.recipe.loosened}
    if held := [name for name in names if name in pinned]:
        sentence = f"This transformers does not know the model, so the pin of {', '.join(held)} is lifted."
        return Remedy(case.recipe.adding(loosened=held), sentence)
    moved = timeline.moved_to(case.recipe, timeline.shifted(case.recipe.date, 365), [case.recipe.python])
    sentence = f"This transformers does not know the model, so the tool moves to {timeline.described(moved)}."
    return None if case.plan.fixed_date else Remedy(moved, sentence)


@rule(BUILDING, r"is missing an upload date")
def index_has_no_dates(case: Case, _: Match[str]) -> Remedy | None:
    if any(file.date for file in releases("wheel")):
        return None
    if case.plan.fixed_date:
        raise SpecError("The package index does not say when its files appeared. Use another, or leave out --date.")
    sentence = f"The index does not date its files, so the latest that run on Python {case.recipe.python} are used."
    return Remedy(replace(case.recipe, date=None), sentence)


@rule(_RESOLVING, r"`([\w.-]+)` was filtered by `exclude-newer`|no version(?:s of| of) ([\w.-]+)")
def authors_had_it_from_conda(case: Case, match: Match[str]) -> Remedy | None:
    """Their own build fits the numpy of their day. One from the index may be years younger."""
    name, recipe = name_of(first_group(match)), case.recipe
    theirs = [entry for d in case.survey.declarations for entry in d.conda if name_of(entry) == name]
    others = tuple(line for line in recipe.requirements if name_of(line) != name)
    asked = any(name in map(name_of, earlier.conda) for _, earlier in case.tried)
    if not theirs or others == recipe.requirements or asked or not _may_change(case, name):
        return None
    if any(file.date <= (recipe.date or file.date) for file in releases(name)):
        return None  # only their version is missing
    spec = re.sub(r"^([\w.-]+==?[^=]+)=.*", r"\1", theirs[0])  # without the build, which is their platform's
    sentence = f"The index had no {name} on {recipe.date}, so conda-forge's of that day is used."
    return Remedy(replace(recipe, requirements=others, conda_date=recipe.date).adding(conda=[spec]), sentence)


@rule([CHOSEN], r"^numpy==")
def late_binary_may_not_fit(case: Case, _: Match[str]) -> Remedy | None:
    """Some only print a complaint on import, and crash in a later call. `numpy_is_too_old` acts on the check's failure."""
    packages = case.lock.pypi if case.lock else ()
    late = [p.name for p in packages if name_of(p.name) in case.recipe.undated and "linux" in p.url.rpartition("/")[2]]
    if not late or "numpy" in case.recipe.undated or not _may_change(case, "numpy"):
        return None
    check = _IMPORT_COMPILED_MODULES.format(join(late))
    sentence = f"{', '.join(late)} is compiled and younger than numpy, so the install checks that they fit."
    return Remedy(case.recipe.adding(steps=[Step(check)]), sentence)


@rule(_RESOLVING, r"`([\w.-]+)` was filtered by `exclude-newer`")
def newer_than_the_date(case: Case, match: Match[str]) -> Remedy | None:
    name = name_of(match[1])
    if name in map(name_of, case.recipe.constraints) and not re.search(rf"no versions? of {name}\b", case.log):
        return None
    sentence = f"No suitable {name} existed on {case.recipe.date}, so it may be newer."
    return Remedy(case.recipe.adding(undated=[name]), sentence)


@rule(
    _RESOLVING,
    r"([\w.-]+) was not found in the package registry|there are no versions of ([\w.-]+)|^(\S+) is required from a local",
)
def not_on_the_index(case: Case, match: Match[str]) -> Remedy | None:
    name = name_of(first_group(match))
    sentence = f"The index has no {name}, so it is left out; the code may not need it."
    return Remedy(case.recipe.adding(dropped=[name]), sentence) if _may_change(case, name) else None


@rule(
    _RESOLVING,
    r"no version of ([\w.-]+)[\[=]|([\w.-]+)==\S+ (?:has no (?:usable )?wheels|was yanked)|Failed to download and build `([\w.-]+) @",
)
def impossible_pin(case: Case, match: Match[str]) -> Remedy | None:
    return _loosened(case, first_group(match))


@rule(_RESOLVING, r"Wheels are required for `([\w.-]+)`", "broad")
def no_wheel(case: Case, match: Match[str]) -> Remedy | None:
    name = name_of(match[1])
    if name in case.plan.recipe.wheels_only:
        return _loosened(case, name)
    # An earlier repair hoped for a wheel. conda-forge often has a build where the index has none.
    recipe = replace(case.recipe, wheels_only=tuple(n for n in case.recipe.wheels_only if n != name))
    return Remedy(recipe.adding(conda=[name]), f"{name} has no wheel and does not build, so conda-forge's is tried.")


def _pin_left_behind(case: Case, log: str) -> Remedy | None:
    """When one pin is raised and another is not, the package that depends on the other says which versions work."""
    text, recipe = " ".join(log.split()), case.recipe
    for user, name in re.findall(r"([\w.-]+)[<>=]\S+ depends on ([\w.-]+)(?:\{.*?\})?[<>=~!]", text):
        if re.search(rf"you require {re.escape(name)}(\{{.*?\}})?==", text) and _may_change(case, name):
            requirements = tuple(name if name_of(line) == name else line for line in recipe.requirements)
            constraints = tuple(line for line in recipe.constraints if name_of(line) != name)
            if (requirements, constraints) != (recipe.requirements, recipe.constraints):
                sentence = f"The pinned {name} does not fit {user}, so it is the newest that does."
                return Remedy(replace(recipe, requirements=requirements, constraints=constraints), sentence)
    return None


@rule(_RESOLVING, r"No solution found(?s:.*)", "broad")
def conflicting_pins(case: Case, match: Match[str]) -> Remedy | None:
    if remedy := _pin_left_behind(case, match[0]):
        return remedy
    stated = case.survey.packaging.requirements if case.survey.packaging else []
    quoted = re.findall(r"you require ([\w.-]+)(?:\[[\w,-]+\])?(?:\{.*?\})?[<>=~!]", " ".join(match[0].split()))
    constrained = {name_of(line) for line in case.recipe.constraints}
    blamed = [
        name for name in re.findall(r"([\w.-]+)==", match[0]) if name in constrained or name in map(name_of, stated)
    ]
    return next(filter(None, (_loosened(case, name) for name in (*quoted, *blamed))), None)


@rule(BUILDING, kind="broad")
def dependency_does_not_build(case: Case, _: Match[str]) -> Remedy | None:
    name = name_of(case.dependency)
    if not name or name in map(name_of, case.recipe.conda) or not _may_change(case, name):
        return None
    recipe = case.recipe.adding(wheels_only=[name], loosened=[name])
    return Remedy(recipe, f"{name} does not build, so a version that has a wheel is used.")


@rule(["conda"])
def conda_cannot_solve(case: Case, _: Match[str]) -> Remedy | None:
    recipe = case.recipe
    if recipe.conda_date:
        return Remedy(
            replace(recipe, conda_date=None), "conda-forge has no such set from that day, so today's is used."
        )
    if stated := [spec for spec in recipe.conda if re.match(r"r-\S+ ", spec) and spec not in case.plan.required_conda]:
        lifted = stated[1:] or stated  # first those of R's packages, and then that of R
        specs = tuple(spec.split()[0] if spec in lifted else spec for spec in recipe.conda)
        return Remedy(
            replace(recipe, conda=specs), f"conda-forge cannot provide {', '.join(lifted)}, so any version will do."
        )
    for spec in recipe.conda:
        name = re.split("[ <>=!~]", spec)[0]
        if spec in case.plan.required_conda or not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", case.line):
            continue
        if name.startswith(("pytorch", "torch")):
            rest = tuple(s for s in recipe.conda if not s.startswith(("pytorch", "torch")))
            return Remedy(
                replace(recipe, conda=rest), "conda-forge has no torch for this Python, so the index's is used."
            )
        rest = tuple(other for other in recipe.conda if other != spec)
        if name != spec:
            return Remedy(
                replace(recipe, conda=(*rest, name)), f"conda-forge cannot provide {spec}, so any version will do."
            )
        declared = spec in case.plan.recipe.conda or f"{name}=" in " ".join(case.plan.recipe.conda)
        recipe = replace(recipe, conda=rest).adding(
            requirements=[name] if declared and not name.startswith("r-") else []
        )
        return Remedy(recipe, f"conda-forge has no {name}" + (", so the index is asked." if declared else "."))
    return None
