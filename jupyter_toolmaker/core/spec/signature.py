"""A tool's signature on the host, and checking a call against it. Annotations and defaults stay text."""

import inspect
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from ...errors import ArgumentError
from .. import syntax
from ..record import Parameter, Spec
from ..spelling import did_you_mean
from .annotations import BUILTIN, as_declared, members

_KINDS = {
    "positional": inspect.Parameter.POSITIONAL_ONLY,
    "either": inspect.Parameter.POSITIONAL_OR_KEYWORD,
    "args": inspect.Parameter.VAR_POSITIONAL,
    "keyword": inspect.Parameter.KEYWORD_ONLY,
    "kwargs": inspect.Parameter.VAR_KEYWORD,
}


class _SourceText(str):
    """Source text whose repr has no quotes, so that it reads as code in a signature."""

    def __repr__(self) -> str:
        return str(self)


def _annotation(text: str) -> object:
    return BUILTIN.get(text, _SourceText(text)) if text else inspect.Parameter.empty


def _default(text: str | None) -> object:
    try:
        return inspect.Parameter.empty if text is None else syntax.literal(text)
    except (ValueError, SyntaxError):
        return _SourceText(text)


def signature_of(spec: Spec) -> inspect.Signature:
    return _signature(spec.parameters, spec.returns)


@lru_cache(256)  # every call binds its arguments
def _signature(declared: tuple[Parameter, ...], returns: str) -> inspect.Signature:
    parameters = [
        inspect.Parameter(p.name, _KINDS[p.kind], default=_default(p.default), annotation=_annotation(p.annotation))
        for p in declared
    ]
    return inspect.Signature(parameters, return_annotation=_annotation(returns))


def conversions(spec: Spec) -> dict[str, str]:
    """The parameters that `bind` converts to a path or an array. Examples run in the sandbox, which must do the same."""
    if spec.form == "wrap":
        return {}
    choices = {p.name: [kind for kind, _ in members(p.annotation) if kind != "none"] for p in spec.parameters}
    return {name: kinds[0] for name, kinds in choices.items() if kinds in (["path"], ["ndarray"])}


def by_name(spec: Spec, given: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """Split named arguments, as JSON gives them, into those that must be passed by position and the rest."""
    args, rest, kinds = list[Any](), dict(given), {parameter.kind for parameter in spec.parameters}
    for parameter in spec.parameters:
        if parameter.name not in rest or parameter.kind in ("keyword", "kwargs") or not kinds & {"positional", "args"}:
            break
        value = rest.pop(parameter.name)
        args += value if parameter.kind == "args" and isinstance(value, list) else [value]
    return args, rest


def bind(spec: Spec, args: Sequence[Any], kwargs: Mapping[str, Any]) -> inspect.BoundArguments:
    """Check a call's arguments against the signature and convert them. Defaults are left to the function itself."""
    return converted(spec, matched(spec, args, kwargs))


def matched(spec: Spec, args: Sequence[Any], kwargs: Mapping[str, Any]) -> inspect.BoundArguments:
    """Give each argument to its parameter, as it is."""
    signature = signature_of(spec)
    try:
        return signature.bind(*args, **kwargs)
    except TypeError as error:
        unused = [p.name for p in spec.parameters if p.kind in ("either", "keyword") and p.name not in kwargs]
        guesses = (did_you_mean(name, unused) for name in kwargs if name not in signature.parameters)
        guess = next(filter(None, guesses), "")
        raise ArgumentError(f"{spec.name}(): {error}.{guess} Its signature is {spec.name}{signature}.") from None


def converted(spec: Spec, bound: inspect.BoundArguments) -> inspect.BoundArguments:
    """Check the arguments against the declared types, and convert them in place."""
    if spec.form == "wrap":  # A library's annotations are often loose, so a wrapped function checks its own arguments.
        return bound
    for parameter in spec.parameters:
        value = bound.arguments.get(parameter.name)
        unchecked = parameter.kind in ("args", "kwargs") or (value is None and parameter.default == "None")
        if parameter.name in bound.arguments and parameter.annotation and not unchecked:
            where = f"{spec.name}(): `{parameter.name}`"
            bound.arguments[parameter.name] = as_declared(value, parameter.annotation, where)
    return bound
