"""Calls the tool once: `run [--args] JSON`, or `run -` with the JSON on standard input. Prints the result as JSON."""

import importlib
import itertools
import json
import os
import pathlib
import sys
from typing import Any, Dict

HERE = os.path.dirname(os.path.abspath(__file__))


def converted(value: Any, kind: str) -> Any:
    """JSON has no arrays, tables or paths, so the signature says which are meant."""
    if kind == "path" and isinstance(value, str):
        return pathlib.Path(value)
    if kind == "ndarray" and isinstance(value, list):
        return importlib.import_module("numpy").asarray(value)
    if kind in ("DataFrame", "Series") and isinstance(value, (list, dict)):
        return getattr(importlib.import_module("pandas"), kind)(value)
    return value


def read_arguments(tool: Dict[str, Any]) -> Any:
    words = [word for word in sys.argv[1:] if word != "--args"]
    if len(words) != 1 or words[0] in ("-h", "--help"):
        print("{}\n\n{}\n\nGive the arguments as one JSON object, or an array.".format(tool["signature"], tool["doc"]))
        sys.exit(0 if words[:1] in (["-h"], ["--help"]) else 2)
    try:
        given = json.loads(sys.stdin.read() if words[0] == "-" else words[0])
    except ValueError as error:
        sys.exit("The arguments are not JSON ({}). Write them as '{{\"name\": value}}'.".format(error))
    if not isinstance(given, (list, dict)):
        sys.exit("The arguments must be a JSON object of values by name, or an array of them in order.")
    return given


def main() -> None:
    with open(os.path.join(HERE, "tool.json"), encoding="utf-8") as file:
        tool = json.load(file)
    with open(os.environ.get("TOOLMAKER_CODE") or os.path.join(HERE, "code.py"), encoding="utf-8") as file:
        code = file.read()
    given, kinds = read_arguments(tool), tool["kinds"]
    codec, operations, plain = (
        importlib.import_module("_toolmaker." + n) for n in ("codec", "tool_code", "json_values")
    )
    if operations.backports:
        operations.backports.mix_text_as_utf8()
        operations.backports.translations.update(tool["translations"])
        code = next((known for known in tool["translations"] if known.strip() == code.strip()), code)
    sys.path.remove(HERE)
    if isinstance(given, list):
        names = tool["parameters"] + [""] * len(given)
        args, kwargs = [converted(value, kinds.get(name, "")) for name, value in zip(names, given)], {}
    else:
        kwargs = {name: converted(value, kinds.get(name, "")) for name, value in given.items()}
        args = [kwargs.pop(name) for name in itertools.takewhile(kwargs.__contains__, tool["positional"])]
        rest = kwargs.pop(tool["variadic"], []) if len(args) == len(tool["positional"]) else []
        args += rest if isinstance(rest, list) else [rest]
    # Whatever the tool prints goes to stderr, so that stdout holds the result alone.
    results = open(os.dup(1), "w")  # noqa: SIM115
    os.dup2(2, 1)
    sys.argv = ["tool"]
    folder = os.environ["TOOLMAKER_REPO" if tool["in_repository"] else "TOOLMAKER_OUTPUT"]
    if tool["in_repository"] or os.access(folder, os.W_OK):
        os.chdir(folder)
    result = operations.load({"code": code})[tool["name"]](*args, **kwargs)
    print(
        json.dumps(plain.jsonable(codec.recorded(result, tool["loose"], [] if tool["loose"] else None))),
        file=results,
        flush=True,
    )


if __name__ == "__main__":
    main()
