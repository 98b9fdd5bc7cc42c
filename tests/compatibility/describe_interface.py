"""Prints the public interface, one fact a line. `interface-b020946.txt` is what it printed for that release."""

import contextlib
import dataclasses
import inspect
import io
import re
from importlib import import_module
from unittest.mock import MagicMock

from IPython.core.interactiveshell import InteractiveShell

import jupyter_toolmaker
from jupyter_toolmaker import errors
from jupyter_toolmaker.cli import main

# By the paths that they had in b020946.
NAMES = {
    "": jupyter_toolmaker.__all__,
    ".api": ["list_tools"],
    ".tool": ["Tool"],
    ".errors": [name for name in vars(errors) if name[0].isupper()],
    ".reproducing": ["rebuild"],
    ".runtime.plain": ["jsonable"],
    ".runtime.calls": ["Outcome"],
    ".runtime.mapping": ["Results"],
    ".discovery.suggesting": ["Suggestion"],
    ".solving.solution": ["Solution"],
    ".sandbox.protocol": ["Mount"],
    ".settings": ["Toolmaker"],
    ".options": ["Options"],
    ".recipe": ["Recipe"],
    ".lock": ["Lock", "Source", "Package"],
    ".record": ["Record", "Spec", "Parameter", "Check", "Usage"],
}


def function(name, value):
    parameters = list(inspect.signature(value).parameters.values())
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    yield f"python {name} needs {[p.name for p in named if p.default is p.empty]}"
    for position, p in enumerate(parameters):
        place = "by name" if p.kind in (p.KEYWORD_ONLY, p.VAR_KEYWORD) else f"at {position}"
        yield f"python {name} takes {p.replace(annotation=p.empty)} {place}"


def described(name, value):
    if not inspect.isclass(value):
        yield from function(name, value)
        return
    yield from (f"python {name} is a {base.__name__}" for base in value.__mro__[:-1])
    fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    for field in (*(field.name for field in fields), *getattr(value, "__struct_fields__", ())):
        yield f"python {name} has {field}"
    for member, part in vars(value).items():
        if not member.startswith("_") and inspect.isfunction(part):
            yield from function(f"{name}.{member}", part)
        elif not member.startswith("_"):
            yield f"python {name} has {member}"


def printed(run, *arguments):
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        run(*arguments)
    return text.getvalue()


def flags(text):
    return re.findall(r"(?m)^  (--[\w-]+)", text)


def facts():
    for module, names in NAMES.items():
        for name in names:
            yield from described(f"{module}.{name}"[1:], getattr(import_module(f"jupyter_toolmaker{module}"), name))
    for command in re.findall(r"(?m)^    (\w+) ", printed(main, ["--help"])):
        yield f"command {command}"
        yield from (f"command {command} {flag}" for flag in flags(printed(main, [command, "--help"])))
    shell = InteractiveShell.instance()
    jupyter_toolmaker.load_ipython_extension(shell)
    for kind, names in shell.magics_manager.registry["ToolMagics"].magics.items():
        yield from (f"magic {'%' if kind == 'line' else '%%'}{name}" for name in names)
    for name in ("maketool", "solve"):
        yield from (f"magic %{name} {flag}" for flag in flags(printed(shell.run_line_magic, name, "--help")))
    server = MagicMock(base_url="/")
    jupyter_toolmaker._load_jupyter_server_extension(server)
    for path, handler, _ in server.web_app.add_handlers.call_args.args[1]:
        path = re.sub(r"\(.*?\)", "RUN" if "makes" in path else "TOOL", path.removeprefix("/toolmaker/api/"))
        yield from (f"route {method.upper()} {path}" for method in ("get", "post", "delete") if method in vars(handler))


if __name__ == "__main__":
    print("\n".join(sorted(set(facts()))))
