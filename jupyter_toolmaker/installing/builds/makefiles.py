"""Reading a Makefile far enough to tell the targets that compile from those that train, download or typeset."""

import re
from collections.abc import Iterator

from .shell_lines import BUILDING, SOURCE, Command, commands_in

_BUILT_IN = {"CC": "cc", "CXX": "g++", "FC": "f77", "AR": "ar", "MAKE": "make", "RM": "rm"}
_COMPILED = rf"\.(?i:{SOURCE}|o|a|so|class)\b"
_FOR_OTHER_USES = r"(?i)(.*[_-])?(tests?|check|\w*clean|docs?|html|uninstall|debug|gpu|cuda|mac(os)?|osx|win(dows)?)"
_RUNS = r"(?i)(run|train|demo|bench|experiment|result|figure|reproduce)[\w-]*"
_DEEPEST = 8


class Makefile:
    def __init__(self, text: str) -> None:
        self.variables, self.includes = dict(_BUILT_IN), bool(re.search(r"(?m)^-?include ", text))
        self._needs: dict[str, list[str]] = {}
        self._commands: dict[str, list[Command]] = {}
        lines = [re.sub(r"#.*", "", line[:5000]) for line in text.replace("\\\n", " ").splitlines()]
        targets: list[str] = []
        rules = []
        for line in lines:
            if found := re.fullmatch(r" *(?:export +)?([\w.]+)\s*([:?+]?)=\s*(.*)", line):
                before = self.variables.get(found[1], "") if found[2] == "+" else ""
                self.variables[found[1]] = f"{before} {found[3]}".strip()
            else:
                rules.append(line)
        for line in map(self._expanded, rules):
            if line.startswith("\t"):
                for target in targets:
                    self._commands.setdefault(target, []).extend(commands_in(line.lstrip("\t @+-")))
            elif found := re.fullmatch(r"([^:=]+)::?([^;]*);?(.*)", line):
                targets = found[1].split()
                for target in targets:
                    self._needs.setdefault(target, []).extend(found[2].split())
                    self._commands.setdefault(target, []).extend(commands_in(found[3]))
        ordinary = (target for target in self._needs if not re.match(r"\.(?!\.?/)|.*%", target))
        self.default = self.variables.get(".DEFAULT_GOAL") or next(ordinary, "")

    def _expanded(self, line: str) -> str:
        for _ in range(4):
            line = re.sub(r"\$[({]([\w.]+)[)}]", lambda name: self.variables.get(name[1], name[0]), line)[:5000]
        return line

    def __contains__(self, target: str) -> bool:
        return target in self._needs

    def commands(self, target: str) -> list[Command]:
        return self._commands.get(target, [])

    def _compiles(self, target: str) -> bool:
        commands = self.commands(target)
        if not commands:  # one of make's own rules may
            return any(re.search(_COMPILED, name) for name in self._needs.get(target, ()))
        # A compiler's name is often set in an included file.
        return any(c.kind in (*BUILDING, "script") or re.match(r"\$.* -[co] ", c.text) for c in commands)

    def _below(self, target: str) -> list[str]:
        """The target and what it needs, down to the targets that compile: whatever those need is part of the build."""
        found = [target]
        for name in found:
            found += [] if self._compiles(name) else [n for n in self._needs.get(name, ()) if n not in found]
        return found

    def building(self, target: str, depth: int = 0) -> list[str]:
        """The target if it only builds, and otherwise those of its prerequisites that do."""
        # A program may be called `train`, but a target that also runs what it compiles is no build.
        only_compiles = self._compiles(target) and all(command.kind for command in self.commands(target))
        if re.fullmatch(_FOR_OTHER_USES, target) or (
            re.fullmatch(_RUNS, target) and self._compiles(target) and not only_compiles
        ):
            return [target] if target == self.default and only_compiles else []
        below = self._below(target)
        if all(self._compiles(name) or all(command.kind for command in self.commands(name)) for name in below):
            # Prerequisites that no rule names come from pattern rules, functions or included files.
            unread = any(name not in self for name in below) and (self.includes or self._has_pattern_rule())
            return [target] if unread or any(map(self._compiles, below)) else []
        needs = self._needs.get(target, []) if depth < _DEEPEST else []
        return list(dict.fromkeys(part for name in needs for part in self.building(name, depth + 1)))

    def _has_pattern_rule(self) -> bool:
        return any(re.match(r"\.\w+(\.\w+)?$|.*[%$]", name) and self._compiles(name) for name in self._needs)

    def _outputs(self, target: str) -> Iterator[str]:
        text = " ".join(command.text for command in self.commands(target)).replace("$@", target)
        yield from re.findall(r"\s-[om]\s*([\w./+-]+)", text) or [target]

    def products(self, target: str) -> list[str]:
        """The files and modules that compiling this target gives."""
        return [output for name in self._below(target) if self._compiles(name) for output in self._outputs(name)]

    @property
    def compiling_targets(self) -> list[str]:
        return [name for name in self._needs if re.fullmatch(r"\w[\w./+-]*", name) and self._compiles(name)]
