"""Telling from a source's text whether it was written for Python 2."""

import re
from collections.abc import Sequence

from ..core.spec.names import parsed
from .knowledge import PYTHON2_MODULES
from .repository import SIDELINE, Repository

_TEXTS_AND_COMMENTS = re.compile(r'''(?s)"""(?:\\.|[^\\])*?"""|\'\'\'(?:\\.|[^\\])*?\'\'\'|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|#[^\n]*''')  # fmt: skip
_OLD_SYNTAX = re.compile(
    r"""(?m)(^|[:;])[ \t]*(print[ \t]+[^\s(=]|print"|exec[ \t]+[^\s(]|raise [\w.]+ *, )|^[ \t]*except [\w.(), ]+, *\w+ *:"""
    r"""|<>|`|(?<![\w.])(0\d*[1-9]\d*|\d+[lL])(?![\w.])|\bur"|(def \w+\((\w+, *)*|lambda *)\(\w+ *,|^ {8,}\S.*\n\t|^\t.*\n {8}"""
)
_OLD_ESCAPE = re.compile(r"""(?<![rRbB\\])["'][^"'\n]*(?<!\\)\\(U(?![0-9a-fA-F]{8})|u(?![0-9a-fA-F]{4})|N(?!\{))""")
_OLD_NAMES = re.compile(
    r"(?m)(?<![\w.])(xrange|raw_input|execfile|unichr|unicode)\(|(?<![\w.])basestring\b|\.(itervalues|iterkeys|has_key)\("
    rf"|^(?:import|from) ({'|'.join(sorted(PYTHON2_MODULES))})\b"
)
_OLD_IMPORT = re.compile(rf"(?m)^(?:import|from) ({'|'.join(sorted(PYTHON2_MODULES))})\b")
_FOR_BOTH = re.compile(r"\b(six|future|past|builtins|compat\w*|version_info|PY[23]|NameError|2to3|use_2to3)\b")
_NEW_SYNTAX = re.compile(
    r"""(?m)\b[fF]"|\bnonlocal |\byield from |\basync def |\) *-> *[\w"]|\bdef \w+\((\w+, *)*(\w+ *:|\*,)|\bsuper\(\)|:="""
    r"""|\bmetaclass=|[\w)] @ \w|^(import|from) (pathlib|typing|dataclasses|configparser|queue|urllib\.(request|parse))\b"""
)


def _bare(code: str) -> str:
    return _TEXTS_AND_COMMENTS.sub(lambda found: "" if found[0][0] == "#" else '""', code)


def only_python2(code: str) -> bool:
    """Tell whether Python 3 cannot even read this code, and Python 2 can."""
    if parsed(code):
        return False
    bare = _bare(code)
    return bool(_OLD_SYNTAX.search(bare) or _OLD_ESCAPE.search(code)) and not _NEW_SYNTAX.search(bare)


def needs_python2(repository: Repository, name: str) -> bool:
    """Tell whether Python 3 cannot read this file, or cannot get past its imports."""
    code = repository.code(name)
    modules = _OLD_IMPORT.findall(code) and _OLD_IMPORT.findall(_bare(code))
    return only_python2(code) or any(not repository.import_folders(module, True) for module in modules)


def only_python3(code: str) -> bool:
    bare = _bare(code)
    printing = re.search(r"\bprint\(.*\b(end|file|sep)=", bare) and "print_function" not in bare
    return bool(re.match(r"#!.*python3", code) or ((printing or _NEW_SYNTAX.search(bare)) and parsed(code)))


def _sign(code: str) -> str:
    if only_python2(code):
        return "is Python 2"
    if re.match(r"#!.*python2", code):
        return "asks for Python 2"
    found = _OLD_NAMES.search(bare := _bare(code))
    name = found[0].strip(".(") if found else ""
    provided = re.search(rf"\b{name} *=|from \S+ import (\*|(\([^)]*|.*)\b{name}\b)", bare)
    return f"uses `{name}`, of Python 2" if name and not provided and not _FOR_BOTH.search(bare) else ""


def python2_sign(repository: Repository, used: Sequence[str]) -> str:
    """What in the files that would run shows that they are Python 2, as a clause, or "" if nothing does."""
    codes = {name: repository.code(name) for name in used[:300]}
    signs = [f"{name} {sign}" for name, code in codes.items() if (sign := _sign(code))]
    # Ported code often keeps a file or a branch that was never ported, and is never run.
    return signs[0] if len(signs) > sum(map(only_python3, codes.values())) else ""


def written_for(repository: Repository) -> tuple[str, str]:
    """Judge by all of a source's own files: "2" or "3" with the file that shows it, or two empty strings."""
    names = repository.matching(r"[^/]+\.py")
    codes = {name: repository.text(name) for name in ([n for n in names if not SIDELINE.search(n)] or names)[:200]}
    if new := next((name for name, code in codes.items() if only_python3(code)), ""):
        return "3", new
    old = next((name for name, code in codes.items() if _sign(code)), "")
    return "2" if old else "", old
