"""Import paths that an earlier release offered, and where their contents are now."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_PACKAGE = __name__.partition(".")[0]
# Old module: new module, and the names that it offered.
MOVED = {
    "runtime.plain": ("sandbox.guest.json_values", "jsonable"),  # the notebooks that a sweep wrote import it
    "runtime.calls": ("calling.calls", "Outcome"),
    "runtime.mapping": ("calling.mapping", "Results"),
    "discovery.suggesting": ("making.discovery.suggesting", "Suggestion"),
    "settings": ("core.settings", "Toolmaker current_settings"),
    "options": ("core.options", "Options"),
    "recipe": ("core.recipe", "Recipe Step Metadata"),
    "lock": ("core.lock", "Lock Source Package Asset AssetFile"),
    "record": ("core.record", "Record Spec Parameter Field Example Invocation Check Usage"),
}
_FOLDERS = {old.partition(".")[0] for old in MOVED if "." in old}


class _OldImports(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, old = name.partition(".")
        known = package == _PACKAGE and (old in MOVED or old in _FOLDERS)
        return ModuleSpec(name, self, is_package=old in _FOLDERS) if known else None

    def exec_module(self, module: ModuleType) -> None:
        new, names = MOVED.get(module.__name__.partition(".")[2], ("", ""))
        for name in names.split():
            setattr(module, name, getattr(import_module(f"{_PACKAGE}.{new}"), name))


def install() -> None:
    sys.meta_path.insert(0, _OldImports())  # first, since an upgrade may leave an old package's empty folder
