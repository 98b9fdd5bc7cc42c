"""In the code of a solve, an object that lives in a tool's sandbox. The host passes on whatever is asked of it."""

from typing import Any, Callable


class ScriptHandle:
    def __init__(self, number: int, ask: Callable[..., Any]) -> None:
        """`ask` takes an action of `actions.py`, its arguments and its keywords."""
        vars(self).update(_number=number, _ask=ask)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._ask("attribute", (self, name), {})

    def __call__(*args: Any, **kwargs: Any) -> Any:
        return args[0]._ask("call", args, kwargs)

    def __iter__(self) -> Any:
        return iter(self._ask("builtin", ("list", self), {}))


def _forward(action: str, name: str, reflected: bool = False) -> None:
    def forwarded(self: ScriptHandle, *others: Any) -> Any:
        return self._ask(action, (name, *others, self) if reflected else (name, self, *others), {})

    setattr(ScriptHandle, "__{}{}__".format("r" * reflected, name), forwarded)


for _name in ("repr", "str", "len", "bool", "int", "float", "format", "hash", "setattr"):
    _forward("builtin", _name)
for _name in ("getitem", "setitem", "contains", "neg", "abs", "eq", "ne", "lt", "le", "gt", "ge"):
    _forward("operate", _name)
for _name in ("add", "sub", "mul", "truediv", "matmul", "pow"):
    _forward("operate", _name)
    _forward("operate", _name, reflected=True)


def refer(value: Any) -> Any:
    return {"handle": [value._number]} if type(value) is ScriptHandle else None
