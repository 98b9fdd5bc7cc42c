"""Starting a guest: the program in a sandbox that answers a session's messages."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from shlex import quote

from ..errors import SpecError
from .guest.libraries import added

# The worker's source arrives on its input, so an environment built long ago runs today's worker.
_BOOT = """import json, os, sys
del sys.path[0]
size = int(sys.argv[1]); text = b""
while len(text) < size: text += os.read(0, size - len(text)) or sys.exit()
sources = json.loads(text.decode())
class Sent:
    def find_spec(name, path=None, target=None):
        return type(os.__spec__)(name, Sent, is_package="." not in name) if name in sources else None
    def create_module(spec): pass
    def exec_module(module):
        module.__source__ = source = sources[module.__name__]
        exec(compile(source, "<toolmaker %s>" % module.__name__, "exec"), module.__dict__)
sys.meta_path.append(Sent)
from _toolmaker.worker import main
main()"""
_OLD_BOOT = """import json, os, sys
del sys.path[0]
size = int(sys.argv[1]); text = b""
while len(text) < size: text += os.read(0, size - len(text)) or sys.exit()
sources = json.loads(text.decode())
class Sent(object):
    def find_module(self, name, path=None):
        return self if name in sources else None
    def load_module(self, name):
        module = sys.modules[name] = type(os)(name)
        module.__package__, module.__source__ = name.partition(".")[0], sources[name]
        if "." not in name: module.__path__ = []
        try: eval(compile(sources[name], "<toolmaker %s>" % name, "exec"), module.__dict__)
        except BaseException: del sys.modules[name]; raise
        return module
sys.meta_path.append(Sent())
__import__("_toolmaker_backports").mix_text_as_utf8()
from _toolmaker.worker import main
main()"""
_OLD_HEADER = (
    "from __future__ import absolute_import, division, print_function; "
    "__import__('_toolmaker_backports').prepare(globals())\n"
)


@dataclass(frozen=True)
class Guest:
    command: str  # for bash, inside the environment
    preamble: bytes = b""  # what it reads before the first message


def for_old_python(source: str) -> str:
    """A module of ours, translated."""
    from .old_python.translate import translated

    return _OLD_HEADER + translated(source).text


def python_files(old: bool = False) -> dict[str, str]:
    """The worker's files, by their place on the guest's import path."""
    here = Path(__file__).parent
    files = {f"_toolmaker/{path.name}": path.read_text() for path in sorted(here.glob("guest/*.py"))}
    files |= {f"_toolmaker/data_{name}.py": Path(path).read_text() for name, path in added().items()}
    if not old:
        return files
    from .old_python.translate import without_types

    backports = {f"_toolmaker_backports/{p.name}": p.read_text() for p in sorted(here.glob("old_python/guest/*.py"))}
    translated = {name: without_types(text) for name, text in backports.items()}
    for name, text in files.items():
        try:
            translated[name] = for_old_python(text)
        except SpecError:  # another package's file need not run there, and its values are then refused
            if name.removeprefix("_toolmaker/data_").removesuffix(".py") not in added():
                raise
    return translated


@cache
def python_guest(old: bool = False) -> Guest:
    modules = {
        re.sub(r"(/__init__)?\.py$", "", name).replace("/", "."): text for name, text in python_files(old).items()
    }
    sources = json.dumps(modules).encode()
    return Guest(f"python -c {quote(_OLD_BOOT if old else _BOOT)} {len(sources)}", sources)


def translations(sources: Iterable[str]) -> dict[str, list[object]]:
    """What the worker on an old Python needs beside a request: each piece of its code, translated."""
    from .old_python.translate import translated

    return {source: list(translated(source)) for source in sources}
