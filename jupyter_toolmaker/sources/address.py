"""Parsing the text that names a source, before anything is fetched."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from ..core.papers import paper_named
from ..core.texts import shortened
from ..errors import SourceError

ARCHIVES = (".zip", ".whl", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
_LONGEST = 4096
_REMOTE = re.compile(r"(?P<host>(?:https?|ssh|git)://[^/]+/|file://|[\w.-]+@[\w.-]+:)(?P<path>.*)", re.IGNORECASE)
BARE_HOST = re.compile(r"(www\.)?(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)/", re.IGNORECASE)
_PAGE = re.compile(r"(?P<repo>[^/]+/.+?)(/-)?/(?P<view>tree|blob|commit|releases/tag)/(?P<rest>.+)")
_GITHUB = re.compile(r"(?i)https?://(www\.)?github\.com/")
# Pages of a repository that name no version of its code.
_ABOUT = re.compile(r"(issues|wiki|discussions|actions|security|graphs)(/.*)?|releases|tags|branches|pulls|commits")


@dataclass(frozen=True)
class Address:
    kind: Literal["git", "folder", "archive", "pypi"]
    location: str
    ref: str = ""
    # A pasted link does not say where the ref ends and the subfolder begins: the remote's refs do.
    ref_has_path: bool = False

    @property
    def editable(self) -> bool:
        """True for a folder or archive on this machine, which can change while its address stays the same."""
        return self.kind in ("folder", "archive") and "://" not in self.location

    @property
    def name(self) -> str:
        last = re.split(r"[/:\\]", unquote(self.location.partition("?")[0]).rstrip("/").removesuffix("/.git"))[-1]
        suffix = next((s for s in (*ARCHIVES, ".git") if last.lower().endswith(s)), "")
        return folder_name(last[: len(last) - len(suffix)])


def folder_name(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "_", text, flags=re.ASCII).lstrip(".+-") or "repository"


def _on_github(path: str) -> str:
    """The path of any page of a repository on GitHub, as that of the repository or of one of its trees."""
    if not (found := re.fullmatch(r"([\w.-]+/[\w.-]+?)(?:\.git)?(?:/(.+))?", path.rstrip(".,;"))):
        if "@" in path:
            return path
        raise SourceError(f"https://github.com/{path} names no repository. Give https://github.com/OWNER/NAME.")
    repository, page = found[1], found[2] or ""
    if not page or _ABOUT.fullmatch(page):
        return repository if page else path.rstrip(".,;")
    if pull := re.match(r"pull/(\d+)(/files|/commits|/changes)?$", page):
        return f"{repository}@refs/pull/{pull[1]}/head"
    if view := re.fullmatch(r"(tree|commits?|releases/tag|(blob|raw|blame))/(?:refs/(?:heads|tags)/)?(.+)", page):
        return f"{repository}/{'blob' if view[2] else 'tree'}/{view[3]}"
    raise SourceError(
        f"https://github.com/{path} does not say which version of the code is meant. "
        f"Give https://github.com/{repository}, with @TAG after it for a release."
    )


def _remote(host: str, path: str) -> Address:
    if host.lower().startswith("http"):
        if re.split(r"[?#]", path)[0].lower().endswith(ARCHIVES) or re.search(r"(?i)\.(zip|gz)/content$", path):
            return Address("archive", host + path)
        path = re.split(r"[?#]", path)[0].rstrip("/")
        if _GITHUB.fullmatch(host):
            host, path = "https://github.com/", _on_github(path)
        elif host.lower() == "https://raw.githubusercontent.com/":
            host, path = "https://github.com/", _on_github(re.sub(r"^[^/]+/[^/]+/", r"\g<0>raw/", path))
        if page := _PAGE.fullmatch(path):
            rest = unquote(page["rest"])
            ref = rest.rpartition("/")[0] if page["view"] == "blob" else rest
            return Address("git", host + page["repo"], ref, ref_has_path=True)
    path, _, ref = path.partition("@")
    return Address("git", host + path.rstrip("/"), ref)


def _local(text: str) -> Address:
    cuts = [len(text), *(at.start() for at in re.finditer("@", text) if at.start())]
    for cut in cuts:
        path, ref = Path(os.path.realpath(os.path.expanduser(text[:cut]))), text[cut + 1 :]
        if os.path.isdir(path):
            bare = (path / "HEAD").is_file() and (path / "objects").is_dir()
            return Address("git" if ref or bare else "folder", str(path), ref)
        if os.path.isfile(path) and not ref:
            if not path.name.lower().endswith(ARCHIVES):
                raise SourceError(f"{text} is a file but no archive ({', '.join(ARCHIVES)}). Give its folder instead.")
            return Address("archive", str(path))
    short = re.fullmatch(r"\w[\w-]*/\w[\w.-]*", text) and not os.path.exists(text.partition("/")[0])
    guess = f" Did you mean https://github.com/{text}?" if short else ""
    raise SourceError(
        f"There is no folder or archive at {text}.{guess} Give a path that exists, a git URL, or pypi:NAME==VERSION."
    )


def parse_address(text: str) -> Address:
    # Windows copies a path with quotes, and mail puts brackets round a link.
    text = re.sub(r"""^(["'<])(.+)(\1|>)$""", r"\2", text.strip()).removeprefix("git+")
    text = re.sub(r"^git clone +(?=\S+$)", "", text)
    if len(text) > _LONGEST or re.search("[\0-\x1f\u200b\ud800-\udfff]", text):
        raise SourceError(
            f"{shortened(text, 200)!r} is too long for a source, or holds a character that is not seen. Type it again."
        )
    if text.lower().startswith("pypi:"):
        found = re.fullmatch(r"\s*(\w[\w.-]*)\s*(?:==\s*(\w[\w.+!-]*))?", text[5:])
        if not found:
            raise SourceError(f"{text} is not a release. Write pypi:NAME or pypi:NAME==VERSION.")
        return Address("pypi", found[1], found[2] or "")
    if (paper := paper_named(text)) and not os.path.exists(text):
        raise SourceError(
            f"{text} names a publication, and a source is code. Give its repository, or the link to its archive. "
            f"Or leave the source out and add --paper {paper}, so that an AI model searches for its code."
        )
    if BARE_HOST.match(text) and not os.path.exists(text):
        text = f"https://{text}"
    remote = _REMOTE.fullmatch(text)
    address = _remote(remote["host"], remote["path"]) if remote else _local(text)
    if address.ref.startswith("-") or re.search(r"[\0\s:*]|(^|/)\.\.(/|$)", address.ref.partition("/")[0]):
        raise SourceError(f"`{address.ref}` is not a branch, tag or commit. Correct what follows the @.")
    return address
