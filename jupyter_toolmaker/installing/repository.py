"""Reading a source's files and following their imports, without running any of them."""

import ast
import json
import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from ..core.spec.names import imported_modules, parsed, statements
from ..sandbox.environments.guest.notebook_import import cells_of, without_magics
from ..sources.trees import walk
from .knowledge import STANDARD
from .notebooks import StoredCell, stored_cells

_LONGEST_TEXT = 2**20
_LONGEST_NOTEBOOK = 50 * 2**20
SIDELINE = re.compile(r"(^|/)(tests?|docs?|examples?|benchmarks?|tutorials?|third_party|vendor|\.\w+)/", re.IGNORECASE)


def imports_in(code: str, lazy: bool = False) -> list[str]:
    """The modules that `code` always imports; with `lazy`, also those that its functions do. Reads Python 2 too."""
    if tree := parsed(code):
        return imported_modules(
            node for node in tree.body if lazy or not isinstance(node, ast.FunctionDef | ast.ClassDef)
        )
    lines = re.findall(r"(?m)^(?:import|from) [\w., *]+", code)
    return [name for line in lines for name in imported_modules(statements(line))]


class Repository:
    def __init__(self, root: Path | None) -> None:
        self.root = root or Path("/nonexistent")
        self.files = sorted(walk(root), key=lambda name: (name.count("/"), name)) if root else []
        self._names = set(self.files)
        self._matches: dict[str, list[str]] = {}
        self.root_package = ""  # the name under which the whole source is imported, if it is itself a package

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def matching(self, pattern: str) -> list[str]:
        """The files whose path ends in `pattern`, from the start of a name and in any case. The shallowest come first."""
        if pattern not in self._matches:
            self._matches[pattern] = list(filter(re.compile(f"(^|/)({pattern})$", re.IGNORECASE).search, self.files))
        return list(self._matches[pattern])

    def text(self, name: str, limit: int = _LONGEST_TEXT) -> str:
        try:
            with (self.root / name).open("rb") as file:
                content = file.read(limit)
        except OSError:
            return ""
        # PowerShell writes `pip freeze > requirements.txt` as UTF-16, and pip reads that.
        encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        return content.decode(encoding, "replace").replace("\r\n", "\n")

    def notebook(self, name: str) -> tuple[list[tuple[str, str]], str]:
        """A notebook's cells without their outputs, and the version of Python that last ran it."""
        try:
            notebook = json.loads(self.text(name, _LONGEST_NOTEBOOK))
            metadata = notebook.get("metadata", {})
            language, kernel = metadata.get("language_info", {}), metadata.get("kernelspec", {}).get("name")
            python = language.get("version", "") if language.get("name", "python") == "python" else ""
            return cells_of(notebook), str(python or ("2.7" if kernel == "python2" else ""))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return [], ""

    def stored_cells(self, name: str) -> list[StoredCell]:
        return stored_cells(self.text(name, _LONGEST_NOTEBOOK))

    def code(self, name: str) -> str:
        if not name.endswith(".ipynb"):
            return self.text(name)
        return "\n".join(without_magics(text) for kind, text in self.notebook(name)[0] if kind == "code")

    @cached_property
    def _folders_by_module(self) -> dict[str, list[str]]:
        folders: dict[str, dict[str, None]] = {}
        for name in self.files:
            if name.endswith((".py", ".pyx")):
                parts = name.rpartition(".")[0].split("/")
                for depth, part in enumerate(parts):
                    folders.setdefault(part, {})["/".join(parts[:depth])] = None
        return {
            module: sorted(found, key=lambda folder: bool(SIDELINE.search(f"{folder}/")))
            for module, found in folders.items()
        }

    def import_folders(self, module: str, inside_packages: bool = False) -> list[str]:
        """The folders from which `import module` would find the source's own code."""
        if module == self.root_package:
            return [".."]
        folders = self._folders_by_module.get(module, [])
        return [f for f in folders if inside_packages or not f or posixpath.join(f, "__init__.py") not in self]

    def _added_to_path(self, name: str) -> list[str]:
        """The folders that a file puts on `sys.path`, as seen from its own folder or from the top."""
        calls = re.findall(r"sys\.path\.(?:append|insert)\((.*)", self.code(name))
        texts = ["/".join(re.findall(r"""["']([^"']+)["']""", call)).strip("/") for call in calls]
        starts = (posixpath.dirname(name), "")
        return [posixpath.normpath(posixpath.join("/", start, text))[1:] for text in texts for start in starts]

    def _module_files(self, dotted: str, importer: str, paths: list[str], added: Sequence[str]) -> list[str]:
        level = len(dotted) - len(dotted.lstrip("."))
        parts = [part for part in dotted.split(".") if part]
        if level:
            folders = [posixpath.normpath(posixpath.join(importer, *[".."] * level))]
        elif parts[0] == self.root_package:
            folders, parts = [""], parts[1:]
        else:
            near = [posixpath.dirname(importer), *paths]
            folders = [folder for folder in near if folder in self.import_folders(parts[0])][:1]
            folders += [folder for folder in added if folder in self.import_folders(parts[0], True)][:1]
        stems = [posixpath.join(f, *parts[:n]) for f in folders for n in range(min(1, len(parts)), len(parts) + 1)]
        candidates = (
            posixpath.normpath(name) for stem in stems for name in (f"{stem}.py", f"{stem or '.'}/__init__.py")
        )
        return [name for name in candidates if name in self]

    def follow_imports(
        self, imports: Iterable[str], scripts: Iterable[str], paths: list[str]
    ) -> tuple[list[str], list[str]]:
        """Follow imports through the source. Returns its files that would run, and the outside modules they need."""
        files, outside = dict.fromkeys(scripts), dict[str, None]()
        pending = [(name, "") for name in imports] + [(n, s) for s in files for n in imports_in(self.code(s))]
        added = [folder for script in files for folder in self._added_to_path(script)]
        for dotted, importer in pending:
            top = dotted.partition(".")[0]
            found = [] if top in STANDARD else self._module_files(dotted, importer, paths, added)
            if top and not found and top not in STANDARD:
                outside[dotted] = None
            for name in found:
                if name not in files:
                    files[name] = None
                    added += self._added_to_path(name)
                    pending += [(imported, name) for imported in imports_in(self.code(name))]
        return list(files), list(outside)
