"""Rules for failures that show only when the code is imported or called."""

import ast
import difflib
import posixpath
import re
from re import Match

from msgspec.structs import replace

from ...core.spec.names import imported_modules, parsed
from ...sandbox.environments.requirements import name_of
from ..code_use import named_by_authors
from ..guesses import NEVER_GUESSED
from ..knowledge import BACKPORTS, KNOWN_DISTRIBUTIONS, known_distribution
from ..own_parts import own_module, unbuilt_module
from .rule import CHOSEN, MISSING_MODULE, RUNNING, Case, NoRemedy, Remedy, first_group, guessed, not_guessed, rule

_INSTALL_ADVICE = (
    r"""(?:ImportError|ModuleNotFoundError|RuntimeError).*?(?:[Oo]ptional dependency ['`]([\w.-]+)"""
    r"""|pip3? install (?:-\S+ )*['"`]?([A-Za-z][\w.-]*\w)|(?:[Ii]nstall|requires(?: the)?) ['"`]?([A-Za-z][\w.-]*\w))"""
)


def _installed(case: Case) -> set[str]:
    packages = (*case.lock.pypi, *case.lock.conda) if case.lock else ()
    return {name_of(package.name) for package in packages}


@rule(RUNNING, MISSING_MODULE)
def module_elsewhere_in_the_source(case: Case, match: Match[str]) -> Remedy | None:
    top, repository = match[1].partition(".")[0], case.survey.repository
    importing_folder = posixpath.dirname(case.last_file)
    # Scripts import their neighbours, and Python 2 let modules of a package do the same.
    beside = [
        f for f in repository.import_folders(top, inside_packages=True) if f and importing_folder.endswith(f"/{f}")
    ]
    folders = beside or (
        [] if known_distribution(match[1]) else repository.import_folders(top) or repository.import_folders(top, True)
    )
    if not folders or (top in case.survey.packages and case.survey.compiled and case.recipe.project != "none"):
        return None
    sentence = f"{match[1]} is in the source but not on the path, so {folders[0] or 'its top folder'} is put there."
    return Remedy(case.recipe.adding(paths=folders[:1]), sentence)


def _with_the_others(case: Case, name: str) -> list[str]:
    """One missing import hides the next, and each round is a whole build: add all that the code is seen to need."""
    absent = _installed(case) | set(case.recipe.dropped)
    return list(dict.fromkeys([name, *(other for other in case.use.distributions if other not in absent)]))


def _stated_and_absent(case: Case, name: str) -> list[str]:
    """A few packages that the authors name and that may hold a module of this name, the most alike first."""
    from_conda = {name} & {name_of(spec) for declared in case.survey.declarations for spec in declared.conda}
    absent = (
        {*named_by_authors(case.survey), *from_conda}
        - _installed(case)
        - KNOWN_DISTRIBUTIONS
        - set(case.recipe.dropped)
    )
    return difflib.get_close_matches(name, sorted(absent), 5, 0)


def _unknown_module(case: Case, module: str, advised: bool) -> Remedy | NoRemedy | None:
    """Guess the package of a module that is not known. If it is `advised`, an error gave the package's name."""
    top, repository = module.partition(".")[0], case.survey.repository
    name = name_of(module if advised else top)
    if not name or name in _installed(case) or not case.predates_data(top):
        return None
    if repository.import_folders(top, True):
        last = module.rpartition(".")[2]
        unbuilt = case.predates_data(last) and unbuilt_module(repository, last)
        return NoRemedy(unbuilt) if unbuilt else None
    if own := own_module(repository, top):
        return NoRemedy(own)
    if not case.predates_data(module if advised else module.rpartition(".")[2]):
        return None
    for stated in [] if advised else _stated_and_absent(case, name):
        if not case.guesses.against_index(stated, module):
            sentence = f"The code needs {module}, so {stated} is added, which the authors say to install."
            return Remedy(case.recipe.adding(requirements=_with_the_others(case, stated)), sentence)
    need = f"The code needs {module} without declaring it"
    objection = f"the index has no usable {name}"
    if name not in case.recipe.dropped:
        objection = case.guesses.against_index(name, None if advised else module)
    if not objection:
        return guessed(case.recipe.adding(requirements=_with_the_others(case, name)), name, need, "the index")
    if not case.guesses.against_conda_module(name, module):
        return guessed(case.recipe.adding(conda=[name]), name, need, "conda-forge")
    return not_guessed(module, objection)


@rule((*RUNNING, "setup"), MISSING_MODULE)
def part_of_a_later_python(case: Case, match: Match[str]) -> Remedy | None:
    if not (name := BACKPORTS.get(match[1].partition(".")[0])) or name in _installed(case):
        return None
    sentence = f"Python {case.recipe.python} lacks {match[1]}, so its backport, {name}, is added."
    return Remedy(case.recipe.adding(requirements=_with_the_others(case, name)), sentence)


@rule((*RUNNING, "setup"), f"{MISSING_MODULE}|{_INSTALL_ADVICE}")
def undeclared_import(case: Case, match: Match[str]) -> Remedy | NoRemedy | None:
    module = first_group(match)
    top = module.partition(".")[0]
    name = known_distribution(module) or (
        name_of(module) if match[3] and name_of(module) in KNOWN_DISTRIBUTIONS else ""
    )
    if top in NEVER_GUESSED or name in _installed(case):
        return None
    if not name:
        vague = match[4]  # "requires a", "install it"
        # Python 2 reports `import package.part` as "No module named part".
        part = "'" not in match[0] and re.search(rf"(?m)^\s*(from|import) [\w.]*\.{re.escape(top)}\b", case.log)
        return None if vague or part else _unknown_module(case, module, advised=bool(match[3]))
    if name in case.recipe.dropped:
        return Remedy(case.recipe.adding(conda=[name]), f"The index has no {name}, so conda-forge is asked.")
    names = _with_the_others(case, name)
    return Remedy(case.recipe.adding(requirements=names), f"The code needs {', '.join(names)} without declaring it.")


@rule(
    RUNNING,
    r"no display name|\$DISPLAY|Cannot load backend|Failed to import any.*Qt binding|could not connect to (display|X server)|backends/backend_(qt|tk|gtk|wx|macosx)",
)
def wants_a_display(case: Case, _: Match[str]) -> Remedy:
    recipe = case.recipe.adding(variables=[("TOOLMAKER_HEADLESS", "1"), ("QT_QPA_PLATFORM", "offscreen")])
    return Remedy(recipe, "The code asks for a window, and there is no display, so its plots are drawn off screen.")


@rule([CHOSEN], r"^transformers==")
def weights_need_a_reader(case: Case, _: Match[str]) -> Remedy | None:
    if "safetensors" in _installed(case) or not any(asset.startswith("hf:") for asset in case.recipe.assets):
        return None
    sentence = "Weights are fetched as safetensors, which this transformers reads only with that package."
    return Remedy(case.recipe.adding(requirements=["safetensors"]), sentence)


@rule(RUNNING, r"(NLTK Downloader)|Can't find model '([a-z]{2}_[a-z]+_[a-z]+_(?:sm|md|lg))'")
def language_data(case: Case, match: Match[str]) -> Remedy | None:
    """NLTK and spaCy leave their data to a download by hand, of which conda-forge has packages."""
    if match[2] and not case.predates_data(match[2]):
        return None
    package = f"spacy-model-{match[2]}" if match[2] else "nltk_data"
    recipe = replace(case.recipe.adding(conda=[package]), conda_date=case.recipe.date)
    return Remedy(recipe, f"The code needs language data that is installed apart, so conda-forge's {package} is added.")


def _downloads_in_log(log: str) -> list[str]:
    """What a child process, such as a wrapped script, was fetching. Only its traceback tells."""
    if re.search(r"OfflineModeIsEnabled|LocalEntryNotFoundError|huggingface\.co\b", log):
        named = (
            r"""(?:looks like |Can't load [\w ]+ for '|from_pretrained\(["'])(\w[\w.-]*(?:/[\w.-]+)?)(?: is not|["'])"""
        )
        return [f"hf:{name}" for name in re.findall(named, log)[-1:]]
    offline = re.search(r"URLError|ConnectionError|URL fetch failure|\[Errno socket error\]", log)
    named = (
        r"""(?:Downloading\b.{0,20}?|fetch failure on |(?:urlretrieve|urlopen|\.get)\(["'])(https?://[^\s"']*[\w/])"""
    )
    return re.findall(named, log)[-1:] if offline else []


@rule(RUNNING)
def downloads_on_first_use(case: Case, _: Match[str]) -> Remedy | None:
    for address in case.downloads or _downloads_in_log(case.log):
        if address in case.recipe.assets or address.startswith(("hf:/", "hf:.")):  # a model in a folder
            continue
        folder, name = posixpath.split(address)
        # An address that the code made from the user's data would carry that data out.
        whole = case.predates_data(address.removeprefix("hf:"))
        parts = (name.removeprefix("hf:"),) if address.startswith("hf:") else (folder, name)
        if whole or all(map(case.predates_data, parts)):
            sentence = f"The code downloads {address} on first use. It is fetched now, so that calls stay offline."
            return Remedy(case.recipe.adding(assets=[address]), sentence)
    return None


@rule(
    RUNNING,
    r"No such file or directory: '(?!/)([^']+)'|File b?'?(?!/)([^\s']+)'? does not exist|Error: (?!/)(\S+) not found",
)
def reads_from_its_own_folder(case: Case, match: Match[str]) -> Remedy | None:
    if posixpath.normpath(first_group(match)) not in case.survey.repository:
        return None
    sentence = f"The code opens {first_group(match)} from the repository's folder, so calls run there."
    return Remedy(replace(case.recipe, run_in_repository=True), sentence)


@rule(
    RUNNING,
    r"""(?:No such file|does not exist|not found|Unable to open).*/site-packages/([^\s'"]+)|/site-packages/([^\s'"]+).? (?:not found|does not exist)""",
)
def data_left_out(case: Case, match: Match[str]) -> Remedy | None:
    name = posixpath.normpath(first_group(match))
    roots = [root for root in case.survey.roots if posixpath.join(root, name) in case.survey.repository]
    if not roots or case.survey.compiled:
        return None
    sentence = f"The packaging leaves out {name}, so the code is used where it lies, beside its data."
    return Remedy(case.recipe.adding(paths=roots[:1]), sentence)


@rule(RUNNING, r"^NameError: name '(\w+)' is not defined")
def optional_import_is_needed(case: Case, match: Match[str]) -> Remedy | None:
    for name in case.use.files:
        for node in ast.walk(parsed(case.survey.repository.code(name)) or ast.Module([], [])):
            if isinstance(node, ast.Import | ast.ImportFrom) and match[1] in (a.asname or a.name for a in node.names):
                wanted = known_distribution(imported_modules([node])[0])
                if wanted and wanted not in _installed(case):
                    sentence = f"The code treats {wanted} as optional, but this call needs it."
                    return Remedy(case.recipe.adding(requirements=[wanted]), sentence)
    return None
