"""Reading a Makefile far enough to tell the targets that compile from those that train, download or typeset."""

import re
from collections.abc import Iterator
from functools import lru_cache

from .shell_lines import BUILDING, SOURCE, Command, commands_in, stem_of

_BUILT_IN = {"CC": "cc", "CXX": "g++", "FC": "f77", "AR": "ar", "MAKE": "make", "RM": "rm"}
_COMPILED = rf"\.(?i:{SOURCE}|o|a|so|class)\b"
_FOR_OTHER_USES = r"(?i)(.*[_-])?(tests?|check|\w*clean|docs?|html|uninstall|debug|gpu|cuda|mac(os)?|osx|win(dows)?)"
_FOR_RUNNING = r"(?i)(run|train|demo|bench|experiment|result|figure|reproduce)[\w-]*"
_NO_BUILD_TOOLS = (
    r"python[\d.]*|\$.PYTHON.|Rscript|R|julia|matlab|octave|java|mpi(run|exec)|sbatch|qsub|jupyter|snakemake|gnuplot|(ba)?sh"
    r"|wget|curl|pip[\d.]*|conda|docker|\w*latex\w*|pandoc|sphinx-\w+|pytest|[^/$].*/.*"
)
_MOST_TARGETS = 200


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
        if commands := self.commands(target):
            # A compiler's name is often set in an included file.
            return any(c.kind in (*BUILDING, "script") or re.match(r"\$.* -[co] ", c.text) for c in commands)
        # One of make's own rules may.
        return any(
            re.search(_COMPILED, name) and stem_of(name) == stem_of(target) for name in self._needs.get(target, ())
        )

    def _runs(self, target: str) -> bool:
        """Tell whether the target's own commands run an analysis, download or typeset."""
        programs = (command.words[0] for command in self.commands(target) if not command.kind)
        return any(re.fullmatch(_NO_BUILD_TOOLS, program) or program in self for program in programs)

    def _is_unread(self, name: str) -> bool:
        """Tell whether it may be built in a way that cannot be read here: by a pattern, a function or an included file."""
        if name in self:
            return not all(command.kind for command in self.commands(name))
        return self.includes or "." not in name or "$" in name or bool(re.search(_COMPILED, name))

    def _below(self, target: str) -> list[str]:
        """The target and what it needs, down to the targets that compile: whatever those need is part of the build."""
        found = [target]
        for name in found:
            found += [] if self._compiles(name) else [n for n in self._needs.get(name, ()) if n not in found]
        return found

    def building(self, target: str) -> list[str]:
        """The target if it only builds, and otherwise those of its prerequisites that do."""
        found, pending = list[str](), [target]
        for name in pending:
            if len(pending) > _MOST_TARGETS or (
                re.fullmatch(_FOR_OTHER_USES, name) and (name != self.default or self._runs(name))
            ):
                continue
            below = self._below(name)
            # A target that compiles may also generate code, but not if it is named for running what it compiles.
            if any(self._runs(n) and (re.fullmatch(_FOR_RUNNING, n) or not self._compiles(n)) for n in below):
                needs = (n for n in self._needs.get(name, ()) if n in self or "." not in n)
                pending += [n for n in dict.fromkeys(needs) if n not in pending]
            elif any(self._compiles(n) or self._is_unread(n) for n in below):
                found.append(name)
        return found

    def _outputs(self, target: str) -> Iterator[str]:
        text = " ".join(command.text for command in self.commands(target)).replace("$@", target)
        yield from re.findall(r"\s-(?:o(?!penmp)|m\s)\s*([\w./+-]+)", text) or [target]

    def products(self, target: str) -> list[str]:
        """The files and modules that compiling this target gives."""
        below = self._below(target)
        by_pattern = [name for name in below if name not in self and re.fullmatch(r"[\w/+-]+(\.so)?", name)]
        return [output for name in below if self._compiles(name) for output in self._outputs(name)] + by_pattern

    @property
    def compiling_targets(self) -> list[str]:
        return [name for name in self._needs if re.fullmatch(r"\w[\w./+-]*", name) and self._compiles(name)]


read_makefile = lru_cache(8)(Makefile)
