"""A program's parser as a function's signature and docstring, and as the table by which a call is spelled."""

import inspect
import keyword
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from ...core.record import Parameter, Role
from ...core.spec.functions import role_of
from ...core.texts import shortened
from .guest.command_line import filled_by, positional_places
from .reading import Argument, Parser, Reading

Table = dict[str, Any]

_OUTPUT = re.compile(
    r"(?i)(out(put)?s?_?(prefix|base|root|stem|name|file(name)?|dir|folder|path)?|save_?(to|dir|path))"
)
_INPUT = re.compile(r"(?i)(in(put)?s?|data)_?(prefix|files?|dir|folder|path)|inputs?|in_|\w*(file|dir|folder|path)s?")
_MOST_CHOICES = 30


@dataclass(frozen=True)
class Signature:
    parameters: tuple[Parameter, ...]
    summary: str
    details: str
    table: Table  # as `guest/command_line.py` reads it


def identifier(text: str) -> str:
    name = re.sub(r"\W", "_", text.lstrip("-+"), flags=re.ASCII) or "_"
    name = f"_{name}" if name[0].isdigit() else name
    return f"{name}_" if keyword.iskeyword(name) or name == "stdin" else name


def _flags(argument: Argument) -> list[str]:
    """Its flags, beginning with the one to send: the first long one."""
    return sorted(argument.flags, key=lambda flag: (len(flag.lstrip("-")) < 2, not flag.startswith("--")))


def _name(argument: Argument, parser: Parser) -> str:
    """An option is named as it is spelled. One that is a mere letter is named as the program names its value."""
    options = [other for other in parser.arguments if other.flags and other is not argument]
    spelled = {identifier(flag) for other in options for flag in other.flags}
    name = identifier(argument.name)
    if not argument.flags:
        return f"{name}_" if name in spelled or name in (_name(other, parser) for other in options) else name
    flag = _flags(argument)[0]
    ambiguous = name in spelled or any(other.name == argument.name for other in options) or argument.sets is False
    return name if len(flag) == 2 and argument.name and not ambiguous else identifier(flag)


def _default(argument: Argument) -> Any:
    """The default as a value for the parameter, or None if leaving the parameter out is the only way to have it."""
    value = argument.default
    if argument.kind == "switch":
        return bool(value == argument.sets and value is not None and (argument.off or value is True))
    if argument.repeats or value == [] or re.search(r"(^|')/", str(value)):  # a path in this one sandbox
        return None
    convert = {"int": int, "float": float}.get(argument.type)
    with suppress(ValueError):
        return convert(value) if convert and isinstance(value, str) else value
    return value


def _is_boolean(argument: Argument) -> bool:
    if argument.type in ("int", "float"):
        return False
    named = re.search("(?i)bool|truth", argument.type)
    return bool(named or (isinstance(argument.default, bool) and argument.count != "?"))


def _role(argument: Argument, name: str) -> Role:
    if argument.kind != "value" or argument.choices or argument.type in ("int", "float") or _is_boolean(argument):
        return ""
    if isinstance(argument.default, int | float):
        return ""
    names = [name, identifier(argument.name)]
    roles = [role_of(one, "Path" if "Path" in argument.type else "") for one in names]
    if argument.type == "output" or "output" in roles or any(_OUTPUT.fullmatch(one) for one in names):
        return "output"
    if "-o" in argument.flags and re.search(r"(?i)\b(out|write|save)", argument.help):
        return "output"
    return "path" if "path" in roles or any(map(_INPUT.fullmatch, names)) else ""


def _item_type(argument: Argument, role: Role) -> str:
    sample = argument.default[0] if argument.default and isinstance(argument.default, list) else argument.default
    if argument.kind != "value":
        return "bool" if argument.kind == "switch" else "int"
    if 0 < len(argument.choices) <= _MOST_CHOICES:
        return f"Literal[{', '.join(map(repr, argument.choices))}]"
    if role or _is_boolean(argument):
        return "str | Path" if role else "bool"
    if argument.type in ("int", "float", "str", "list", "dict"):
        return argument.type
    if argument.type == "any":  # fire takes whatever is written
        return "" if argument.default is None else type(argument.default).__name__
    return type(sample).__name__ if isinstance(sample, int | float) else "" if argument.type else "str"


def _parameter(argument: Argument, parser: Parser) -> Parameter:
    name = _name(argument, parser)
    role, default = _role(argument, name), _default(argument)
    annotation = _item_type(argument, role)
    if not argument.flags and argument.count in ("*", "+"):
        return Parameter(name, annotation, None, "args", role)
    for _ in range((argument.count not in (0, 1, "?")) + argument.repeats):
        annotation = f"list[{annotation}]" if annotation else "list"
    return Parameter(name, annotation, repr(default), "keyword" if argument.flags else "either", role)


def _option(argument: Argument, parser: Parser) -> Table:
    """How an option is sent. It answers to its name and each flag, and to the program's name for its value."""
    name, others = _name(argument, parser), [other for other in parser.arguments if other is not argument]
    taken = {_name(other, parser) for other in others} | {identifier(f) for other in others for f in other.flags}
    shared = [other for other in others if other.name == argument.name and argument.name and other.flags]
    stored = [] if shared or not argument.name else [identifier(argument.name)]
    spellings = [spelled for flag in argument.flags for spelled in (identifier(flag), flag.lstrip("-"))]
    opposites = [identifier(flag) for flag in argument.off]
    opposites += [one for one in stored if argument.sets is False and one not in spellings and one != name]
    names = [one for one in (*spellings, *stored, *opposites) if one not in taken and one != "stdin"]
    option: Table = {"names": list(dict.fromkeys([name, *names])), "flags": _flags(argument), "count": argument.count}
    if argument.kind == "switch":
        undoing = [other.flags[0] for other in shared if other.sets is False and argument.sets is True]
        off = [*argument.off, *undoing][:1] if argument.off or argument.default else []
        always = argument.default is True and argument.sets is True and not off
        option |= {"off": off, "always": always, "opposites": opposites}
    elif argument.type == "bool":  # to which any word is true, even "False"
        option["truth"] = ["", "True"]
    elif argument.type in ("int", "float") and argument.count != "?":
        option["truth"] = ["0", "1"]
    elif _is_boolean(argument) or str(argument.default).lower() in ("true", "false"):
        option["truth"] = ["false", "true"] if argument.default in ("true", "false") else ["False", "True"]
    option |= {"adds": argument.kind == "count", "repeats": argument.repeats}
    return {key: value for key, value in option.items() if value or key == "count"}


def _chooser(parser: Parser, depth: int) -> str:
    name = identifier(parser.chooser or f"{'sub' * depth}command")
    used = {_name(argument, one) for _, one in _parsers(parser) for argument in one.arguments}
    used |= {inner.chooser for inner in parser.commands.values()}
    return f"{name}_" if name in used else name


def _level(parser: Parser, depth: int = 0) -> Table:
    positionals = [
        {"name": _name(one, parser), "count": 1 if one.count == "?" else one.count, "required": one.required}
        | ({} if _default(one) is None else {"default": one.default})
        for one in parser.arguments
        if not one.flags
    ]
    level = {
        "positionals": positionals, "options": [_option(one, parser) for one in parser.arguments if one.flags],
        "commands": {word: _level(inner, depth + 1) for word, inner in parser.commands.items()},
        "chooser": parser.commands and _chooser(parser, depth), "options_first": parser.options_first,
    }  # fmt: skip
    return {key: value for key, value in level.items() if value}


def _parsers(parser: Parser, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Parser]]:
    yield path, parser
    for word, inner in parser.commands.items():
        yield from _parsers(inner, (*path, word))


def _left_after(parser: Parser, level: Table, words: list[str]) -> tuple[Parser, Table]:
    """What remains to be given once `--wrap` has given these words."""
    places = positional_places(level, words)
    for place in (place for place in places if words[place] in parser.commands):
        inner, table = _left_after(parser.commands[words[place]], level["commands"][words[place]], words[place + 1 :])
        known = {_name(one, inner) for one in inner.arguments}
        outer = [one for one in parser.arguments if one.flags and _name(one, parser) not in known]
        return replace(inner, arguments=inner.arguments + outer, epilog=inner.epilog or parser.epilog), table
    given = [one for one in parser.arguments if not one.flags][: filled_by(level, len(places))]
    arguments = [one for one in parser.arguments if one not in given and set(one.flags).isdisjoint(words)]
    return replace(parser, arguments=arguments), level


def _line(argument: Argument, parser: Parser) -> str:
    notes = [*argument.flags, *argument.off, *["required"] * argument.required]
    if argument.default not in (None, []) and argument.kind == "value" and argument.repeats:
        notes.append(f"by default {argument.default!r}")
    explanation = shortened(" ".join(argument.help.split()), 600)
    spelled = f" ({', '.join(notes)})" if notes else ""
    return f"    {_name(argument, parser)}{spelled}: {explanation}".rstrip()


def _details(parser: Parser) -> str:
    sections = []
    for path, one in _parsers(parser):
        summary = shortened(" ".join(one.doc.strip().partition("\n\n")[0].split()), 300)
        title = f"With {' '.join(map(repr, path))}: {summary}".rstrip() if path else "Args:"
        if path or one.arguments:
            sections.append("\n".join([title, *(_line(argument, one) for argument in one.arguments)]))
    return "\n\n".join([*sections, shortened(inspect.cleandoc(parser.epilog), 8000)]).strip()[:40_000]


def _keywords(parser: Parser, level: Table) -> Iterator[Parameter]:
    """The parameters of the subcommands, and the options."""
    yield from (_parameter(one, parser) for one in parser.arguments if one.flags)
    for word, inner in parser.commands.items():
        table = level["commands"][word]
        for found in (*_positionals(inner, table), *_keywords(inner, table)):
            yield _by_name(found)


def _by_name(parameter: Parameter) -> Parameter:
    if parameter.kind == "args":
        annotation = f"list[{parameter.annotation}]" if parameter.annotation else "list"
        return replace(parameter, annotation=annotation, default="None", kind="keyword")
    return replace(parameter, kind="keyword")


def _positionals(parser: Parser, level: Table) -> list[Parameter]:
    found = [_parameter(one, parser) for one in parser.arguments if not one.flags]
    choices = f"Literal[{', '.join(map(repr, parser.commands))}]"
    return [*found, Parameter(level["chooser"], choices, "None")] if parser.commands else found


def _one_for_each_name(parameters: list[Parameter]) -> list[Parameter]:
    """Subcommands may share a name and differ in the rest, of which only what they agree on is stated."""
    found: dict[str, Parameter] = {}
    for one in parameters:
        first = found.setdefault(one.name, one)
        if first.kind != "args":
            found[one.name] = replace(
                first, annotation=first.annotation * (first.annotation == one.annotation),
                default=first.default if first.default == one.default else "None",
                role=first.role if first.role == one.role else "",
            )  # fmt: skip
    return list(found.values())


def signature_of(reading: Reading, fixed: list[str]) -> Signature:
    """Nothing is required and any word or keyword is taken, so that a call may also be written as the command is."""
    table = _level(reading.parser)
    parser, level = _left_after(reading.parser, table, fixed)
    positionals = _positionals(parser, level)
    star = next((number for number, one in enumerate(positionals) if one.kind == "args"), len(positionals))
    leading = positionals[: star + 1]
    parameters = _one_for_each_name([*leading, *map(_by_name, positionals[star + 1 :]), *_keywords(parser, level)])
    names = {one.name for one in parameters}
    rest, others = (f"{name}_" if name in names else name for name in ("arguments", "options"))
    if star == len(positionals):
        parameters.insert(star, Parameter(rest, kind="args"))
    parameters += [Parameter("stdin", "str | None", "None", "keyword"), Parameter(others, kind="kwargs")]
    variadic = any(one.count == "*" for _, inner in _parsers(parser) for one in inner.arguments)
    program = {
        "library": reading.library, "level": table, "fixed": len(fixed), "rest": rest,
        "order": [one.name for one in positionals[:star]], "whole_lists": reading.library == "fire" and not variadic,
        "outputs": [one.name for one in parameters if one.role == "output"],
    }  # fmt: skip
    return Signature(tuple(parameters), shortened(inspect.cleandoc(parser.doc), 4000), _details(parser), program)


def spellings(text: str) -> dict[str, str]:
    """For a program with no known parser: the flags in its help or source that a keyword would not be turned into."""
    flags = dict.fromkeys(re.findall(r"""(?<![^\s\[(|,'"/])--?[A-Za-z][\w.-]*\w""", text))
    usual = {name: f"--{name.replace('_', '-')}" for name in map(identifier, flags)}
    found = {identifier(flag): flag for flag in sorted(flags, key=lambda flag: flag.startswith("--"))}
    return {name: flag for name, flag in list(found.items())[:500] if usual[name] not in flags}
