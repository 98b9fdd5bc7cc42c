"""What translated code calls. On an old Python this package is `_toolmaker_backports`, with its annotations removed.

Nothing here changes a module that the repository's code sees. Nor does it import `random`, which forks would share.
"""

from __future__ import absolute_import, division, print_function

import ast
import sys
from typing import Any, Dict

from . import methods, modules, names, operators, ordering, texts

HELPERS = "__backports__"
translations: Dict[str, Any] = {}  # the host's, by their original text


class Helpers(object):
    def __init__(self) -> None:
        for part in (operators, ordering, texts):
            vars(self).update(vars(part))
        self.method, self.module = methods.method, modules.module


_helpers = Helpers()


def prepare(namespace: Dict[str, Any]) -> None:
    """Give the globals of translated code its helpers, and the builtins of Python 3."""
    namespace[HELPERS] = _helpers
    for name, value in names.BUILTINS.items():
        namespace.setdefault(name, value)


def run(source: str, filename: str, namespace: Dict[str, Any], mode: str = "exec") -> None:
    """Run the translation of `source`, with the original's line numbers."""
    text, lines = translations.get(source, (source, None))
    # The code inherits this file's __future__ imports.
    tree: Any = compile(text, filename, "exec", ast.PyCF_ONLY_AST)
    for node in ast.walk(tree) if lines else ():
        if hasattr(node, "lineno"):
            node.lineno = lines[node.lineno - 1]
    prepare(namespace)
    eval(compile(ast.Interactive(tree.body) if mode == "single" else tree, filename, mode), namespace)


def mix_text_as_utf8() -> None:
    """Python 2 raises an error where its two kinds of text meet, unless they are ASCII or it is told their encoding."""
    if texts.PYTHON2:
        kept = dict(vars(sys))
        __import__("imp").reload(sys)  # site.py has deleted the function
        vars(sys).pop("setdefaultencoding")("utf-8")
        vars(sys).update(kept)
