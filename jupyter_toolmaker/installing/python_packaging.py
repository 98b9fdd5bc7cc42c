"""How a repository is packaged, read without running its setup.py."""

import ast
import configparser
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass
from email import message_from_string
from typing import Any

from ..core import syntax
from ..core.spec.names import parsed
from ..sandbox.environments.pyproject import read_pyproject
from .repository import SIDELINE, Repository, imports_in


@dataclass(frozen=True)
class Packaging:
    folder: str
    name: str
    version: str
    requires_python: str
    classifiers: str
    requirements: list[str]  # as far as they can be read; the build backend has the last word
    build_requirements: list[str]
    setup_imports: list[str]
    text: str  # all its files as one, to search in


def _folder(repository: Repository) -> str | None:
    found = [name for name in repository.matching(r"setup\.py|pyproject\.toml") if name.count("/") <= 2]
    real = [
        posixpath.dirname(name)
        for name in found
        if not SIDELINE.search(name)
        and re.search(r"\bsetup\s*\(|(?m:^\[(project|build-system|tool\.poetry)\])|setuptools", repository.text(name))
    ]
    # One package in a subfolder is the project; several are a collection, and none of them is.
    return real[0] if real and (not real[0] or len(set(real)) == 1) else None


def _setup_arguments(code: str) -> dict[str, Any]:
    tree, arguments = parsed(code) or ast.Module([], []), {}
    assigned = {ast.unparse(node.targets[0]): node.value for node in tree.body if isinstance(node, ast.Assign)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("setup", "dict")):
            for keyword in node.keywords:
                with suppress(ValueError, TypeError):
                    value = assigned.get(ast.unparse(keyword.value), keyword.value)
                    arguments[str(keyword.arg)] = syntax.literal(value)
    return arguments


def _setup_cfg(text: str) -> dict[str, Any]:
    config = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        config.read_string(text)
    return {
        key: value for section in ("metadata", "options") if section in config for key, value in config[section].items()
    }


def _list(value: object) -> list[str]:
    items = value.splitlines() if isinstance(value, str) else value if isinstance(value, list | tuple) else ()
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def find_packaging(repository: Repository) -> Packaging | None:
    folder = _folder(repository)
    if folder is None:
        return None
    setup, config, toml, info = (
        repository.text(posixpath.join(folder, name))
        for name in ("setup.py", "setup.cfg", "pyproject.toml", "PKG-INFO")
    )
    pyproject, released = read_pyproject(repository.root / folder), message_from_string(info)
    modern = pyproject.get("project", {})
    old = _setup_cfg(config) | _setup_arguments(setup)
    text = "\n".join((setup, config, toml))
    poetry = ""
    with suppress(LookupError, TypeError):
        poetry = str(pyproject["tool"]["poetry"]["dependencies"]["python"])
    return Packaging(
        folder=folder,
        name=str(modern.get("name") or released["Name"] or old.get("name") or ""),
        version=str(released["Version"] or ""),
        requires_python=str(modern.get("requires-python") or old.get("python_requires") or poetry.replace("^", ">=")),
        classifiers="\n".join(re.findall(r"Python :: (\d(?:\.\d+)?)", text + info)),
        requirements=_list(modern.get("dependencies")) + _list(old.get("install_requires")),
        build_requirements=_list(pyproject.get("build-system", {}).get("requires")) + _list(old.get("setup_requires")),
        setup_imports=imports_in(setup, lazy=True),
        text=text,
    )
