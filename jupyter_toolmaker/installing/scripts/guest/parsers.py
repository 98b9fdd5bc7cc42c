"""Writes down the parser to which a program gives `--help`, in the form of `Parser` in `../reading.py`."""

import inspect
import json
import os
import sys
from typing import Any, Dict, List

from .hooks import watch

Fields = Dict[str, Any]
TEXT = (str, type(b"".decode()))
found: List[Fields] = []


def text_of(value: Any) -> Any:
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else value if isinstance(value, TEXT) else ""


def plain(value: Any) -> Any:
    """The value as JSON holds it, or None."""
    if isinstance(value, (list, tuple)):
        items = [plain(item) for item in value]
        return None if None in items else items
    if isinstance(value, (bool, int, float)):
        return value if value == value and abs(value) != float("inf") else None
    value = str(value) if hasattr(value, "__fspath__") else value
    return text_of(value) if isinstance(value, TEXT) else None


def argument(name: Any, flags: Any = (), kind: str = "value", default: Any = None, **more: Any) -> Fields:
    choices, explanation = more.pop("choices", None), text_of(more.pop("help", ""))
    few = hasattr(choices, "__len__") and len(choices) <= 200
    more.update(name=name or "", flags=list(flags), kind=kind, default=plain(default), help=explanation)
    return dict(more, choices=(few and plain(list(choices))) or [])


def record(library: str, words: Any, read: Any, *args: Any) -> None:
    words = list(sys.argv[1:] if words is None else words.split() if isinstance(words, TEXT) else words)
    if words[-1:] == ["--help"]:  # otherwise it parses words of its own, as for its defaults
        found.append(
            {"library": library, "words": [text_of(word) for word in words if word != "--help"], "parser": read(*args)}
        )
        with open(os.environ["TOOLMAKER_PARSERS"], "w") as file:
            json.dump(found, file)


def argparse_argument(action: Any, parser: Any) -> Fields:
    bases = " ".join(base.__name__ for base in inspect.getmro(type(action)))
    kind = "count" if "_CountAction" in bases else "switch" if action.nargs == 0 else "value"
    converter = getattr(action.type, "__name__", "")
    if hasattr(action.type, "_mode"):  # FileType
        converter = "Path" if "r" in action.type._mode else "output"
    explanation = "" if action.help == "==SUPPRESS==" else text_of(action.help)
    for key, value in dict(vars(action), prog=parser.prog).items():
        if "%(" + key + ")" in explanation:
            explanation = explanation.replace("%(" + key + ")s", "%s" % (value,))
    negative = [flag for flag in action.option_strings if "BooleanOptional" in bases and flag.startswith("--no-")]
    return argument(
        action.dest, [flag for flag in action.option_strings if flag not in negative], kind,
        None if action.default is sys.modules["argparse"].SUPPRESS else action.default,
        help=explanation.replace("%%", "%"), choices=action.choices, type=converter, off=negative,
        count={None: 1, "...": "*"}.get(action.nargs, action.nargs), required=bool(action.required),
        repeats="_AppendAction" in bases and "_ExtendAction" not in bases, sets=bool(negative) or plain(action.const),
    )  # fmt: skip


def from_argparse(parser: Any) -> Fields:
    level: Fields = {"doc": text_of(parser.description), "epilog": text_of(parser.epilog), "arguments": []}
    for action in parser._actions:
        if action.nargs == "A...":
            summaries = {choice.dest: text_of(choice.help) for choice in action._choices_actions}
            level["commands"] = {name: from_argparse(inner) for name, inner in action.choices.items()}
            level["chooser"] = "" if action.dest == "==SUPPRESS==" else action.dest
            for name, inner in level["commands"].items():
                inner["doc"] = summaries.get(name) or inner["doc"]
        elif type(action).__name__ not in ("_HelpAction", "_VersionAction"):
            level["arguments"].append(argparse_argument(action, parser))
            level["options_first"] = level.get("options_first") or action.nargs == "..."
    return level


def watch_argparse(module: Any) -> None:
    busy: List[Any] = []

    def around(parse: Any) -> Any:
        def parse_known_args(self: Any, args: Any = None, *more: Any, **named: Any) -> Any:
            if not busy:  # or it is a subcommand's, which is known already
                record("argparse", args, from_argparse, self)
            busy.append(self)
            try:
                return parse(self, args, *more, **named)
            finally:
                busy.pop()

        return parse_known_args

    for name in ("parse_known_args", "parse_known_intermixed_args"):
        if hasattr(module.ArgumentParser, name):
            setattr(module.ArgumentParser, name, around(getattr(module.ArgumentParser, name)))


def from_optparse(parser: Any) -> Fields:
    arguments = [
        argument(
            option.dest, option._short_opts + option._long_opts,
            "count" if option.action == "count" else "value" if option.takes_value() else "switch",
            parser.defaults.get(option.dest), choices=option.choices, count=option.nargs or 0,
            help=text_of(option.help).replace("SUPPRESSHELP", "").replace("%default", "as shown"),
            type={"string": "", "choice": "", "long": "int"}.get(option.type, option.type or ""),
            repeats=option.action == "append",
            sets={"store_true": True, "store_false": False}.get(option.action, plain(option.const)),
        )
        for group in [parser] + parser.option_groups  # noqa: RUF005
        for option in group.option_list
        if option.action not in ("help", "version")
    ]  # fmt: skip
    return {
        "doc": text_of(parser.description), "epilog": text_of(parser.get_usage()) + text_of(parser.epilog),
        "arguments": arguments, "options_first": not parser.allow_interspersed_args,
    }  # fmt: skip


def watch_optparse(module: Any) -> None:
    parse = module.OptionParser.parse_args

    def parse_args(self: Any, args: Any = None, values: Any = None) -> Any:
        record("optparse", args, from_optparse, self)
        return parse(self, args, values)

    module.OptionParser.parse_args = parse_args


def click_argument(parameter: Any) -> Fields:
    kind, is_option = parameter.type, parameter.param_type_name == "option"
    bases = " ".join(base.__name__ for base in inspect.getmro(type(kind)))
    names = (("Int", "int"), ("Float", "float"), ("Bool", "boolean"), ("Path", "Path"), ("File", "Path"))
    converter = next((name for part, name in names if part in bases), "")
    if "r" not in getattr(kind, "mode", "r") or getattr(kind, "writable", False):
        converter = "output"
    switch = "count" if getattr(parameter, "count", False) else "switch" if getattr(parameter, "is_flag", 0) else ""
    return argument(
        parameter.name, parameter.opts if is_option else (), switch or "value", parameter.default, type=converter,
        help=getattr(parameter, "help", ""), choices=getattr(kind, "choices", None), off=parameter.secondary_opts,
        count=0 if switch else "*" if parameter.nargs < 0 else parameter.nargs, required=bool(parameter.required),
        repeats=bool(parameter.multiple), sets=bool(parameter.secondary_opts) or plain(getattr(parameter, "flag_value", None)),
    )  # fmt: skip


def from_click(command: Any, depth: int = 0) -> Fields:
    arguments = [click_argument(parameter) for parameter in command.params if parameter.expose_value]
    level = {
        "doc": text_of(command.help).replace("\b\n", ""),
        "epilog": text_of(command.epilog),
        "arguments": arguments,
    }
    if hasattr(command, "list_commands") and depth < 4:
        context = getattr(command, "context_class", None) or sys.modules["click"].Context
        inner = [
            (name, command.get_command(context(command), name)) for name in command.list_commands(context(command))
        ]
        level.update(commands={name: from_click(one, depth + 1) for name, one in inner if one}, options_first=True)
    return level


def watch_click(module: Any) -> None:
    make = module.Command.make_context

    def make_context(self: Any, info_name: Any, args: Any, parent: Any = None, **extra: Any) -> Any:
        if parent is None:
            record("click", args, from_click, self)
        return make(self, info_name, args, parent=parent, **extra)

    module.Command.make_context = make_context


def docopt_leaves(pattern: Any, marks: str = "") -> List[Any]:
    """Each leaf of a usage pattern, with the names of the groups around it."""
    kind = type(pattern).__name__
    if getattr(pattern, "children", None) is None:
        return [(kind.lstrip("_"), pattern, marks)]
    return [leaf for child in pattern.children for leaf in docopt_leaves(child, marks + kind)]


def docopt_option(option: Any) -> Fields:
    flags = [flag for flag in (option.short, getattr(option, "long", None) or getattr(option, "longer", None)) if flag]
    kind = "value" if option.argcount else "switch" if isinstance(option.value, bool) else "count"
    repeats = isinstance(option.value, list)
    return argument("", flags, kind, option.value, count=option.argcount, repeats=repeats, sets=True)


def from_docopt(pattern: Any, doc: str, options_first: bool) -> Fields:
    pattern.fix()
    top: Fields = {"epilog": text_of(doc), "arguments": [], "options_first": bool(options_first)}
    either = pattern.children[0]
    seen: List[Any] = []  # for each level, the positional arguments of each line of the usage
    for line in either.children if "Either" in type(either).__name__ else [either]:
        level, positional = top, []  # type: ignore[var-annotated]
        for kind, leaf, marks in docopt_leaves(line):
            optional = "Optional" in marks or "NotRequired" in marks
            if kind == "Option":
                if leaf.name not in ("--help", "--version") and docopt_option(leaf) not in top["arguments"]:
                    top["arguments"].append(docopt_option(leaf))
            elif kind == "Command" and not (optional or positional or "Either" in marks):
                level = level.setdefault("commands", {}).setdefault(leaf.name, {"arguments": []})
            elif kind == "Command" or "Either" in marks:  # from here on, a word's place does not tell its name
                break
            else:
                name, many = leaf.name.strip("<>"), "OneOrMore" in marks
                name = name.lower() if name.isupper() else name
                positional.append(argument(name, count="*" if many else 1, required=not optional))
        seen.append((level, positional))
    for level, _ in seen:
        lines = [[one["name"] for one in positional] for other, positional in seen if other is level]
        longest = max((positional for other, positional in seen if other is level), key=len)
        agree = all(names == [one["name"] for one in longest[: len(names)]] for names in lines)
        if agree and "commands" not in level:
            level["arguments"] += [one for one in longest if one not in level["arguments"]]
    return top


def watch_docopt(module: Any) -> None:
    """Every version calls `extras` to answer `--help`, and has then read the usage."""
    name = "extras" if hasattr(module, "extras") else "_extras"
    extras = getattr(module, name)

    def noting(*args: Any) -> Any:
        known = sys._getframe(1).f_locals
        record("docopt", None, from_docopt, known["pattern"], args[-1], known.get("options_first"))
        return extras(*args)

    setattr(module, name, noting)


def fire_arguments(function: Any, all_flags: bool) -> List[Fields]:
    spec = sys.modules["fire.inspectutils"].GetFullArgSpec(function)
    defaults = dict(zip(spec.args[::-1], spec.defaults[::-1]), **spec.kwonlydefaults)
    arguments = []
    for name in list(spec.args) + [spec.varargs] * bool(spec.varargs) + list(spec.kwonlyargs):
        many, required = name == spec.varargs, name not in defaults
        by_place = many or (required and name in spec.args and not all_flags)
        arguments.append(argument(
            name, [] if by_place else ["--" + name], default=defaults.get(name), count="*" if many else 1,
            required=required and not many, type=getattr(spec.annotations.get(name), "__name__", "any"),
        ))  # fmt: skip
    return arguments


def from_fire(component: Any, depth: int = 0) -> Fields:
    is_class, is_dict = inspect.isclass(component), isinstance(component, dict)
    called = is_class or inspect.isroutine(component)
    level: Fields = {
        "doc": "" if is_dict else text_of(inspect.getdoc(component)),
        "arguments": fire_arguments(component, is_class) if called else [],
    }
    if not inspect.isroutine(component) and depth < 2:
        members = component.items() if is_dict else inspect.getmembers(component)
        level["commands"] = {
            name: from_fire(member, depth + 1)
            for name, member in members
            if isinstance(name, TEXT) and name[:1] != "_" and (inspect.isroutine(member) or inspect.isclass(member))
        }
        for name, inner in level["commands"].items() if is_class else ():
            if inspect.isfunction(vars(next(c for c in inspect.getmro(component) if name in vars(c)))[name]):
                inner["arguments"] = [one for one in inner["arguments"] if one["name"] != "self"]
    return level


def watch_fire(module: Any) -> None:
    def noting(component: Any = None, command: Any = None, *args: Any, **kwargs: Any) -> None:
        if component is None:
            known = dict(sys._getframe(1).f_globals, **sys._getframe(1).f_locals)
            component = {n: v for n, v in known.items() if getattr(v, "__module__", None) == known["__name__"]}
        record("fire", command, from_fire, component)
        sys.exit()  # given enough words, fire calls the function even with `--help`

    module.Fire = module.core.Fire = noting


def absl_argument(flag: Any) -> Fields:
    flags = ["--" + flag.name] + (["-" + flag.short_name] if flag.short_name else [])
    kind = flag.flag_type()
    converter = next((name for name in ("int", "float") if kind in (name, "multi " + name)), "")
    return argument(
        flag.name, flags, "switch" if flag.boolean else "value", flag.default, help=flag.help, type=converter,
        count=0 if flag.boolean else 1, sets=bool(flag.boolean), off=["--no" + flag.name] if flag.boolean else [],
        choices=getattr(flag.parser, "enum_values", None), repeats=kind.startswith("multi "),
    )  # fmt: skip


def from_absl(values: Any) -> Fields:
    modules = values.flags_by_module_dict()
    own = [flag for name in modules if not name.startswith(("absl.", "tensorflow")) for flag in modules[name]]
    return {"arguments": [absl_argument(flag) for flag in own]}


def watch_absl(module: Any) -> None:
    """TensorFlow's `tf.app.flags` are these too."""
    parse = module.FlagValues.__call__

    def noting(self: Any, argv: Any, *args: Any, **kwargs: Any) -> Any:
        if list(argv[-1:]) != ["--help"]:
            return parse(self, argv, *args, **kwargs)
        record("absl", argv[1:], from_absl, self)
        sys.exit()  # outside `app.run`, nothing answers `--help` and the whole script would run

    module.FlagValues.__call__ = noting


if __name__ == "sitecustomize":
    # A program that this one starts may be given other words.
    own = os.environ["TOOLMAKER_PROCESS"] == str(os.getpid())
    hooks = {
        "argparse": watch_argparse, "optparse": watch_optparse, "click.core": watch_click,
        "typer._click.core": watch_click, "docopt": watch_docopt, "fire": watch_fire,
        "absl.flags._flagvalues": watch_absl,
    }  # fmt: skip
    watch(hooks if own else {})  # type: ignore[arg-type]
