"""`%%maketool`, `%importtool`, `%%solve`, `%usetool` and `%tools`. The rest of the package is imported when one of them first runs."""

import keyword
import re
import shlex
from collections.abc import Callable
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING

from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, line_cell_magic, line_magic, magics_class, no_var_expand
from IPython.display import display

from ..errors import SpecError
from .definitions import Definitions
from .imports import SandboxImports

if TYPE_CHECKING:
    from .cell_runner import CellRunner

_Magic = Callable[["ToolMagics", str, str | None], None]


def _has_a_body(name: str, line: str, below: str) -> bool:
    """Whether what stands below a line magic can only have been meant as its body."""
    complete = {
        "maketool": r"--wrap|--suggest|\.ya?ml\b",
        "importtool": r"\S",
        "solve": r"(?<!--as) [^-\s]",
    }[name] + r"|\s--?h(elp)?\b|[{$]"
    return bool(below.strip() and not re.search(complete, line, re.I))


def ask_for_two_signs(name: str) -> None:
    raise SpecError(f"%{name} reads only its own line, and not the text below it. Write %%{name}, with two % signs.")


def pass_cell_as_typed(lines: list[str]) -> list[str]:
    """Pass a `%%maketool`, `%%importtool` or `%%solve` cell to its magic exactly as it was typed.

    IPython would refuse a comment above the magic or nothing below it, and strip the `>>>` from a body of examples.
    """
    start = next((n for n, line in enumerate(lines) if line.strip() and not line.lstrip().startswith("#")), 0)
    if not (magic := lines and re.match(r"\s*(%%?)(maketool|importtool|solve)(\s.*|$)", lines[start])):
        return lines
    (signs, name, line), body = magic.groups(), "".join(lines[start + 1 :]) or "\n"
    if signs == "%":
        refusal = f"__import__({__name__!r}, fromlist=['_']).ask_for_two_signs({name!r})\n"
        return [refusal] if _has_a_body(name, line, body) else lines
    return [f"get_ipython().run_cell_magic({name!r}, {line.strip()!r}, {body!r})\n"]


def _words(line: str) -> list[str]:
    try:
        return shlex.split(re.sub(r"""\s+#\s[^"']*$""", "", line))
    except ValueError as error:
        raise SpecError(f"The magic's line cannot be read ({error}). Check its quotes.") from None


def _marking_old(magic: _Magic) -> _Magic:
    @wraps(magic)
    def run(self: "ToolMagics", line: str, cell: str | None = None) -> None:
        with self._definitions.redefining(f"{line}\n{cell or ''}"):
            magic(self, line, cell)

    return run


@magics_class
class ToolMagics(Magics):
    shell: InteractiveShell

    @cached_property
    def _definitions(self) -> Definitions:
        return Definitions(self.shell)

    @cached_property
    def _cells(self) -> "CellRunner":
        from .cell_runner import CellRunner

        return CellRunner(self.shell, self._definitions)

    @line_cell_magic
    @_marking_old
    def maketool(self, line: str, cell: str | None = None) -> None:
        """Make a tool from a repository, and define it in this kernel.

            %%maketool SOURCE [OPTIONS]
            a stub, plain words, a task in YAML, or a function with a body

            %maketool SOURCE --wrap pkg.module.function
            %maketool SOURCE --suggest
            %maketool task.yaml

        SOURCE is a git URL[@ref], a folder, an archive, or pypi:NAME==VERSION. Without it, one is searched for.
        `%maketool --help` lists the options.
        """
        from ..core.flags import Parser, add_make_flags, options_from

        parser = Parser(prog="%maketool", allow_abbrev=False, add_help=False)
        parser.add_argument("source", nargs="?", metavar="SOURCE")
        parser.add_argument("-h", "--help", action="store_true", help="show this")
        parser.add_argument("--implementation", metavar="FILE.py", help="your own code for a task or a stub")
        parser.add_argument("--background", action="store_true", help="keep the kernel free while the tool is made")
        add_make_flags(parser)
        given = parser.parse_args(_words(line))
        if given.help:
            print(parser.format_help())
            return
        source: str | None = given.source
        body: str | Path = cell or ""
        if source and not str(body).strip() and source.lower().endswith((".yaml", ".yml")):
            body, source = Path(source), None
        if given.suggest:
            self._cells.suggest(source, body, options_from(given))
        else:
            self._cells.make(source, body, options_from(given), given.implementation, given.background)

    @line_cell_magic
    @_marking_old
    def importtool(self, line: str, cell: str | None = None) -> None:
        """Import a module from a repository. It runs in a sandbox, and is used as if it were here.

            %importtool SOURCE pkg as alias
            %importtool SOURCE pkg.models as models, matplotlib.pyplot as plt

        As `%%importtool`, the body holds `>>>` examples by which it is checked. `%importtool --help` lists the options.
        """
        from ..core.flags import Parser, add_module_flags, options_from

        parser = Parser(prog="%importtool", allow_abbrev=False, add_help=False)
        parser.add_argument("words", nargs="*", metavar="SOURCE NAME [as ALIAS]")
        parser.add_argument("-h", "--help", action="store_true", help="show this")
        add_module_flags(parser)
        given = parser.parse_intermixed_args(_words(line))
        if given.help:
            print(parser.format_help())
            return
        source, *words = given.words or [""]
        names = [re.fullmatch(r"([\w.]+)(?: as ([^\W\d]\w*))?", part.strip()) for part in " ".join(words).split(",")]
        if not all(found and not keyword.iskeyword(found[2]) for found in names):
            raise SpecError("Name a source and then a module, as after `import`: %importtool SOURCE pkg as alias")
        self._cells.import_modules(
            source, {found[1]: found[2] for found in names if found}, cell or "", options_from(given)
        )

    @line_cell_magic
    @_marking_old
    def solve(self, line: str, cell: str | None = None) -> None:
        """Answer a question with the toolbox, making the tools that it lacks.

            %%solve [OPTIONS]
            A question in plain words, which may name variables of this kernel and files.

        It ends with code that computes the answer with no AI model. `%solve --help` lists the options.
        """
        from ..core.flags import Parser, add_solve_flags, options_from

        parser = Parser(prog="%solve", allow_abbrev=False, add_help=False)
        parser.add_argument("question", nargs="*", metavar="QUESTION", help="better written below the magic")
        parser.add_argument("-h", "--help", action="store_true", help="show this")
        parser.add_argument("--as", dest="variable", metavar="NAME", help="keep the Solution in this variable")
        add_solve_flags(parser)
        given = parser.parse_intermixed_args(_words(line))
        if given.help:
            print(parser.format_help())
        elif given.variable and not given.variable.isidentifier():
            raise SpecError(f"--as {given.variable} is not a valid Python name. Use letters, digits and underscores.")
        else:
            self._cells.solve(f"{' '.join(given.question)}\n{cell or ''}", options_from(given), given.variable)

    @line_magic
    def usetool(self, line: str) -> None:
        """Define stored tools in this kernel: %usetool NAME[@VERSION] ..."""
        from ..api import load

        if not _words(line):
            raise SpecError("Name a tool: %usetool NAME. `%tools` lists them.")
        for name in _words(line):
            display(self._cells.define(load(name)))

    @no_var_expand
    @line_magic
    def tools(self, line: str) -> None:
        """List the toolbox, or the tools nearest to some words: %tools [QUERY]"""
        from ..core.settings import settings_here
        from ..display.tool_list import list_bundle
        from ..toolbox.search.finder import finder_for

        finder, query = finder_for(settings_here()), line.replace('"', " ").replace("'", " ").strip()
        display(list_bundle(finder.search(query), line, query and finder.guess(query)), raw=True)


def register(shell: InteractiveShell) -> None:
    shell.register_magics(ToolMagics)
    if not any(isinstance(transformer, SandboxImports) for transformer in shell.ast_transformers):
        shell.ast_transformers.append(SandboxImports(shell.user_ns))
    if pass_cell_as_typed not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.insert(0, pass_cell_as_typed)
