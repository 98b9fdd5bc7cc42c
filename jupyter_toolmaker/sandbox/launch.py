"""Starting a guest: the program in a sandbox that answers a session's messages."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from shlex import quote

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


@dataclass(frozen=True)
class Guest:
    command: str  # for bash, inside the environment
    preamble: bytes = b""  # what it reads before the first message


def python_files() -> list[Path]:
    return sorted(Path(__file__).with_name("guest").glob("*.py"))


@cache
def python_guest() -> Guest:
    modules = {f"_toolmaker.{path.stem}".removesuffix(".__init__"): path.read_text() for path in python_files()}
    sources = json.dumps(modules).encode()
    return Guest(f"python -c {quote(_BOOT)} {len(sources)}", sources)
