"""The repository's files that a program names by a relative path, as it can when it is run from its own folder."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from ...sandbox.environments.activation import OURS
from ...sandbox.output import Log
from ...sandbox.session import Session
from ...sandbox.transfer import put
from ..repository import SIDELINE, Repository

_SCRIPT = r".*\.(py|sh|bash|pl|pm|r|jl|m|awk|rb|jar)"
_COMPILED = r"[^/]+\.(c|cc|cpp|cxx|h|hpp|f|f77|f9[05]|for|java)"
_PROSE = re.compile(r'''(?ms)^\s*(?:#|//|%|!)[^\n]*|^\s*r?(?:""".*?"""|\'\'\'.*?\'\'\')|\bhelp\s*=\s*(["']).*?\1''')
_STRING = re.compile(r"""(["'`])((?:(?!\1).){1,400})\1""")
_WORD = re.compile(r"(?<![\w./$%}~+-])[\w.][\w./+-]*")
_WRITING = re.compile(r"""(?:(?:save\w*|to_csv|write\w*|mkdir|makedirs)\(\s*f?["']|(?<![-=])>\s*["']?)$""")
_WRITE_MODE = re.compile(r"""["']\s*,\s*(mode\s*=\s*)?["'][wax][bt+]*["']""")
# What the authors got must not be mixed with what a call gets.
_RESULTS = re.compile(r"(?i)(out(put)?|result|log|fig(ure)?|plot|tmp|temp|cache)s?([_-].*)?")
_RESULTS_OR_MODELS = re.compile(rf"{_RESULTS.pattern}|(checkpoint|ckpt|snapshot|save|saved_model|pred(iction)?)s?")
_FOLDER = re.compile(r"""["']([\w.][\w./-]*)/[^"'/\s]*["']|path\.join\(["']([\w.][\w./-]*)["'],""")
_MOVING = re.compile(r"\b(chdir|setwd)\s*\(|(?m:(^|[;&])\s*(cd|pushd) )")
_MOST_FILES, _MOST_NAMES = 200, 5000


def _names(text: str, is_shell: bool) -> Iterator[str]:
    """The words of some code that may be relative paths. Of one that is written, only the folder counts."""
    text = _PROSE.sub("", text)
    for start, end in [(0, len(text))] if is_shell else (found.span(2) for found in _STRING.finditer(text)):
        for word in _WORD.finditer(text, start, end):
            name, is_whole = word[0], word.span() == (start, end)
            if _WRITING.search(text[max(word.start() - 20, 0) : word.start()]) or _WRITE_MODE.match(text, word.end()):
                yield posixpath.dirname(name)
            elif is_whole or "/" in name or ("." in name and (is_shell or re.fullmatch(_SCRIPT, name, re.I))):
                yield name


def _places(name: str, folder: str) -> list[tuple[str, str]]:
    """What a name may mean, as a path from the working folder and one from the repository's top; the likeliest first."""
    # `data/sample_` is completed as the program runs, and `results/new.csv` needs its folder.
    names = [posixpath.normpath(one) for one in (name, posixpath.dirname(name))]
    places = [(one, posixpath.normpath(posixpath.join(base, one))) for one in names for base in (folder, "")]
    return [(one, path) for one, path in places if one.strip("./") and path != "." and not path.startswith("..")]


def sources_of(script: str, repository: Repository) -> list[str]:
    """The files that say what a program does: a script with those that it imports or runs, or else the compiled code."""
    if script not in repository or "\0" in repository.text(script, 2000):
        return [name for name in repository.matching(_COMPILED) if not SIDELINE.search(name)][:_MOST_FILES]
    folder, found = posixpath.dirname(script), [script]
    for name in found:
        imported = repository.follow_imports([], [name], [folder, ""])[0] if name.endswith(".py") else []
        named = (path for one in _mentions(name, repository) for _, path in _places(one, folder)[:2])
        run = [path for path in named if path in repository and _is_script(path, repository)]
        found += [path for path in dict.fromkeys([*imported, *run]) if path not in found][: _MOST_FILES - len(found)]
    return found


def _is_script(name: str, repository: Repository) -> bool:
    return bool(re.fullmatch(_SCRIPT, name, re.I)) or repository.text(name, 2) == "#!"


def _mentions(name: str, repository: Repository) -> Iterator[str]:
    text = repository.text(name, 300_000)
    return _names(text, name.lower().endswith((".sh", ".bash")) or bool(re.match(r"#!.*\b(ba|z|k|da)?sh\b", text)))


def changes_folder(sources: list[str], repository: Repository) -> bool:
    return any(_MOVING.search(repository.text(name)) for name in sources)


def _untracked_folders(script: str, sources: list[str], repository: Repository) -> list[str]:
    """Folders for results that the code writes into and never makes. Git keeps no empty folder, so only its authors had them."""
    code = "\n".join(_PROSE.sub("", repository.text(name, 300_000)) for name in sources)
    if re.search(r"(?i)mkdirs?|makedirs|dir\.create|mkpath|make_path", code):
        return []
    names = [posixpath.normpath(first or second) for first, second in _FOLDER.findall(code)]
    kept = [name for name in names if any(map(_RESULTS_OR_MODELS.fullmatch, name.split("/")))]
    return [name for name in kept if _places(name, posixpath.dirname(script))]


def own_files(script: str, sources: list[str], repository: Repository, session: Session) -> dict[str, str]:
    """For each relative path that the program needs, the repository's file or folder, or "" for an empty folder.

    The sandbox is asked which exist, since some are built.
    """
    names = dict.fromkeys(name for source in sources for name in _mentions(source, repository) if 0 < len(name) < 200)
    likeliest = sorted(names, key=lambda name: not re.search("[./]", name))[:_MOST_NAMES]
    meanings = [_places(name, posixpath.dirname(script)) for name in likeliest]
    paths = "\0".join(dict.fromkeys(path for places in meanings for _, path in places))
    if not paths:
        return {}
    folder = f"{session.layout.scratch}/{OURS}"
    put(session.sandbox, folder, {"paths": paths.encode()})
    listing = f"xargs -0 ls -dpL -- <{shlex.quote(f'{folder}/paths')} 2>/dev/null"
    existing = set(session.shell(listing, Log(), 60).output.splitlines())
    own = dict.fromkeys(_untracked_folders(script, sources, repository), "")
    for places in meanings:
        for name, path in [place for place in places if {place[1], f"{place[1]}/"} & existing][:1]:
            own[name] = "" if f"{path}/" in existing and _RESULTS.fullmatch(posixpath.basename(path)) else path
    return {name: path for name, path in own.items() if path != script}
