"""Turns a call's arguments into a program's words. `../signature.py` writes the `level` that says how."""

import os
import re
from typing import Any, Dict, List

Fields = Dict[str, Any]


def plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, (list, tuple, range)):
        return [plain(item) for item in value]
    return os.fspath(value) if hasattr(value, "__fspath__") else value


def spread(value: Any) -> List[Any]:
    return [part for item in value for part in spread(item)] if isinstance(value, list) else [value]


def is_flag(word: Any) -> bool:
    return isinstance(word, str) and bool(re.match(r"--?[A-Za-z]|--$", word))


def positional_places(level: Fields, words: List[Any]) -> List[int]:
    """The places of the words that are neither a flag nor its value."""
    counts = {flag: one.get("count", 1) for one in level.get("options", ()) for flag in one["flags"]}
    places, taken = [], 0
    for place, word in enumerate(words):
        if is_flag(word):
            count = counts.get(word, 0)
            taken = {"?": 1, "*": len(words), "+": len(words)}.get(count, count)
        elif taken:
            taken -= 1
        else:
            places.append(place)
    return places


def filled_by(level: Fields, count: int) -> int:
    """How many of the positional arguments so many words give."""
    filled = 0
    for one in level.get("positionals", ()):
        if count > 0:
            filled, count = filled + 1, count - one["count"] if isinstance(one["count"], int) else 0
    return filled


def option_words(option: Fields, name: str, value: Any, library: str) -> List[Any]:
    flag, count = option["flags"][0], option.get("count", 1)
    if library == "fire":
        return ["{}={}".format(flag, value)]
    if option.get("adds"):
        return [flag] * int(value)
    if count == 0:
        if value not in (True, False):
            raise TypeError("`{}` is a switch, and must be True or False, not {!r}.".format(name, value))
        if bool(value) != (name in option.get("opposites", ())):
            return [flag]
        if option.get("always"):
            raise ValueError("The program has no way to turn {} off.".format(flag))
        return list(option.get("off", ()))
    if isinstance(value, bool):
        return [flag, option["truth"][value]] if "truth" in option else [flag] * value
    if option.get("repeats") and isinstance(value, list) and (count == 1 or all(isinstance(v, list) for v in value)):
        return [word for item in value for word in option_words(dict(option, repeats=False), name, item, library)]
    values = spread(value)
    if count in (1, "?") and len(values) != 1:  # the rest would pass for positional arguments
        raise TypeError("`{}` takes one value, not {}.".format(name, len(values)))
    if library == "argparse" and len(values) == 1 and str(values[0]).startswith("-"):
        return ["{}={}".format(flag, values[0])]
    return [flag, *values]


def with_named(level: Fields, words: List[Any], given: Fields, whole: bool) -> List[Any]:
    """Add the positional arguments that were given by name."""
    positionals, filled = level.get("positionals", []), filled_by(level, len(positional_places(level, words)))
    for number, one in enumerate(positionals):
        if one["name"] not in given:
            continue
        if number < filled:
            raise TypeError("`{}` is given twice, by position and by name.".format(one["name"]))
        for skipped in positionals[filled:number]:
            if skipped.get("required") or not (one.get("required") or "default" in skipped):
                raise TypeError("`{}` comes after `{}`, so give that too.".format(one["name"], skipped["name"]))
            words = words + spread(skipped.get("default", []))
        value = given.pop(one["name"])
        words, filled = words + ([value] if whole and one["count"] == 1 else spread(value)), number + 1
    return words


def level_words(level: Fields, words: List[Any], given: Fields, library: str) -> List[Any]:
    """The words for one parser and its subcommand. What they use is taken out of `given`."""
    commands, rest = level.get("commands", {}), []
    chosen = [place for place in positional_places(level, words) if str(words[place]) in commands]
    if chosen:
        words, rest = words[: chosen[0]], words[chosen[0] :]
    elif level.get("chooser") in given:
        rest = [given.pop(level["chooser"])]
    if rest:
        rest = rest[:1] + level_words(commands.get(rest[0], {}), rest[1:], given, library)
    words, options = with_named(level, words, given, library == "fire"), []
    for option in level.get("options", ()):
        for name in [name for name in option["names"] if name in given]:
            options += option_words(option, name, given.pop(name), library)
    places = positional_places(level, words)
    negative = any(not isinstance(words[place], str) and str(words[place]).startswith("-") for place in places)
    if negative and library in ("argparse", "optparse", "click") and not rest and len(places) == len(words):
        return options + ["--"] + words  # noqa: RUF005
    cut = places[0] if places and (rest or level.get("options_first")) else len(words)
    return words[:cut] + options + words[cut:] + rest


def command_line(program: Fields, fixed: List[str], args: Any, kwargs: Fields) -> List[str]:
    library, level = program.get("library", ""), program.get("level", {})
    given = {name: plain(value) for name, value in kwargs.items() if value is not None}
    values = [plain(value) for value in args]
    for name, value in reversed(list(zip(program.get("order", ()), values))):
        if value is None:  # it is left out, and those after it must not move up
            place = program["order"].index(name)
            given.update((n, v) for n, v in zip(program["order"][place:], values[place:]) if v is not None)
            values = values[:place] + values[len(program["order"]) :]
    values += spread(given.pop(program.get("rest", "arguments"), []))
    words = list(fixed)
    for value in values:  # fire reads a list from one word
        words += [value] if program.get("whole_lists") and not any(is_flag(v) for v in spread(value)) else spread(value)
    words, unknown = level_words(level, words, given, library), []
    for name, value in given.items():
        flag = program.get("spellings", {}).get(name) or ("-" if len(name) == 1 else "--") + name.replace("_", "-")
        if library == "fire":
            unknown.append("--{}={}".format(name, value))
        elif value is not False:
            unknown += [flag] if value is True else [flag, *spread(value)]
    cut = words.index("--") if library and "--" in words else len(words)
    return [str(word) for word in words[:cut] + unknown + words[cut:]]
