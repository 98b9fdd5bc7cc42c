"""Finding the tests, doctests and notebooks that reach the code which a tool uses."""

import doctest
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from ...installing.code_use import use_of
from ...installing.knowledge import STANDARD
from ...installing.repository import SIDELINE
from ...installing.survey import Survey

_TEST = r"test_?[^/]*\.py|[^/]*_tests?\.py|tests?/[^/]+\.py"
# A file with none of these gives pytest nothing to run.
_HAS_TESTS = re.compile(r"(?m)assert|def +test|^\s*class |import +\*|\btest_|\bTest[A-Z]")
_SHOWS_OUTPUT = re.compile(r"(?m)>>>.*\n(?:[ \t]*\.\.\..*\n)*[ \t]*(?!>>>|\.\.\. |\"\"\"|''')\S")
_MOST_READ, _MOST_RUN = 400, 30
_ABOUT_THE_MACHINE = re.compile(r"__version__|watermark|sys\.version|%timeit|%+prun|\bhelp\(|\?\s*$|getcwd")


class Snippet(Struct):
    where: str
    code: str
    want: str  # empty if nothing is stored to compare with


class Unit(Struct):
    """What one process runs."""

    kind: Literal["tests", "docstrings", "text", "notebook"]
    files: list[str]  # for `docstrings`, the names of modules
    snippets: list[Snippet] = []
    remark: str = ""  # said beside each of its differences
    wanted: list[str] = []  # in a second run of `tests`, those that differed


def _words(text: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_]\w*", text))


def _module(survey: Survey, file: str, paths: Iterable[str]) -> str:
    root = max((path for path in paths if file.startswith(f"{path}/")), key=len, default="")
    name = file.removeprefix(f"{root}/").removesuffix(".py").removesuffix("__init__").strip("/").replace("/", ".")
    return f"{survey.repository.root_package}.{name}".strip(".") if ".." in paths else name


def _notebook(survey: Survey, name: str) -> Iterator[Unit]:
    cells = [cell for cell in survey.repository.stored_cells(name) if cell.count and not cell.raised]
    snippets = [
        Snippet(f"{name}, cell {cell.number}", cell.code, "" if _ABOUT_THE_MACHINE.search(cell.code) else cell.printed)
        for cell in cells
    ]
    while snippets and not snippets[-1].want.strip():
        snippets.pop()
    counts = [cell.count or 0 for cell in cells]
    if snippets:
        yield Unit("notebook", [name], snippets, "" if counts == sorted(counts) else "its authors ran it out of order")


def _text(survey: Survey, name: str) -> Iterator[Unit]:
    try:
        examples = doctest.DocTestParser().get_examples(re.sub(r"(?m)^\s*```.*", "", survey.repository.text(name)))
    except ValueError:  # it is indented in a way that doctest cannot read
        return
    examples = [example for example in examples if not example.exc_msg and not example.options.get(doctest.SKIP)]
    if any(example.want for example in examples):
        yield Unit("text", [name], [Snippet(f"{name}:{e.lineno + 1}", e.source, e.want) for e in examples])


def find_tests(survey: Survey) -> list[str]:
    named = [name for name in survey.repository.matching(_TEST) if not name.endswith(("__init__.py", "conftest.py"))]
    return [name for name in named[:_MOST_READ] if _HAS_TESTS.search(survey.repository.text(name))]


def _subjects(survey: Survey, code: str) -> set[str]:
    """The tests of the modules that the code names in passing, as it does in the options of a program."""
    stems = {posixpath.basename(file).removesuffix(".py") for file in survey.repository.matching(r"[^/]+\.py")}
    named = stems & _words(code.lower())
    return {file for file in find_tests(survey) if re.sub(r".*/|tests?_|_tests?\b|\.py$", "", file) in named}


def find_units(survey: Survey, code: str, ran: Iterable[tuple[str, str, int, str]]) -> list[Unit]:
    """What to run, the most telling first. `ran` is the repository's code that the tool's examples ran."""
    repository, use = survey.repository, use_of(survey, code)
    traced = [(file.removeprefix("installed:"), name) for kind, file, _, name in ran if kind in ("python", "compiled")]
    sources = [*use.files[:_MOST_READ], *repository.matching(r"[^/]+\.pyx")[:50]]
    defined = {
        file: set(re.findall(r"(?m)^\s*(?:c?p?def|class) +(?:\w+ +)?(\w+)", repository.code(file))) for file in sources
    }
    direct = {name for name in _words(code) & set().union(*defined.values(), (n for _, n in traced)) if name[0] != "_"}
    if not use.files:  # its setup.py installs it under another name than its folder's
        calls = re.findall(r"(?<![\w.])([\w.]*)\.([A-Za-z]\w*)\(", code)
        direct |= {name for owner, name in calls if owner.partition(".")[0] not in STANDARD}
    subjects = set[str]() if direct else _subjects(survey, code)
    names = direct | {name for _, name in traced if name.isidentifier() and not name.startswith("__")}
    modules = {_module(survey, file, use.paths).partition(".")[0] for file in use.files} | set(survey.packages)
    modules |= {survey.packaging.name} if survey.packaging else set()
    tests = find_tests(survey)
    texts = [name for name in repository.matching(r"[^/]+\.(rst|md|txt)|README") if ">>>" in repository.text(name)]
    notebooks = repository.matching(r"[^/]+\.ipynb")
    mentions = {name: _words(repository.code(name)) for name in (*tests, *texts[:50], *notebooks[:50])}
    # Failing any that name the tool's functions, take those that name the functions beside them, or their callers.
    near = {name for file, own in defined.items() if _words(repository.code(file)) & direct for name in own}
    own_files = {*use.files, *(file for file in tests if re.search(r"(?m)^from +\.", repository.text(file)))}
    mentions = {file: words for file, words in mentions.items() if file in own_files or words & modules}
    if not any(words & (direct or names) for words in mentions.values()):
        direct = names = {name for name in near if name[0] != "_" and len(name) > 3}
    counts = Counter(name for words in mentions.values() for name in words & names)
    scores = {
        file: sum((3 if name in direct else 1) / counts[name] for name in words & names) + 3 * (file in use.files)
        for file, words in mentions.items()
        if file in use.files or words & (direct or names)
    }
    scores |= {file: scores.get(file, 0) + 3 for file in sorted(subjects)}
    chosen = sorted(scores, key=lambda file: -scores[file])[:_MOST_RUN]
    stems = {posixpath.basename(file) for file, _ in traced}
    documented = [
        _module(survey, file, use.paths)
        for file, own in defined.items()
        if file.endswith(".py") and not SIDELINE.search(file) and _SHOWS_OUTPUT.search(repository.text(file))
        if own & direct or (own & names and posixpath.basename(file) in stems)
    ]
    units = [Unit("docstrings", documented)] if documented else []
    units += [unit for file in chosen if file in texts for unit in _text(survey, file)]
    units += [Unit("tests", files)] if (files := [file for file in chosen if file in tests]) else []
    return units + [unit for file in chosen if file in notebooks for unit in _notebook(survey, file)]
