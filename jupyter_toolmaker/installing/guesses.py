"""Vetting a package whose name is only guessed from that of a missing module or program.

Anyone can publish under a free name. So the package must have existed at the repository's date, and hold what is missing.
"""

import re
from collections.abc import Callable
from functools import cache

from ..sandbox.context import RunContext
from ..sandbox.environments import conda
from ..sandbox.environments.failure import Failure
from ..sources.index import releases
from . import timeline
from .knowledge import PYTHON2_MODULES, STANDARD
from .package_files import Unreadable, conda_files, holds_module, release_files
from .survey import Survey

# Parts of one Python or another. A package of such a name is someone else's.
_ONCE_STANDARD = """
Bastion CGIHTTPServer Cookie Dialog DocXMLRPCServer FileDialog MimeWriter ScrolledText SimpleDialog SimpleHTTPServer
SimpleXMLRPCServer SocketServer Tix Tkconstants Tkdnd UserDict UserList UserString _winreg aifc anydbm asynchat asyncore
audiodev audioop binhex bsddb cgitb chunk compiler cookielib crypt dbhash dircache dumbdbm dummy_thread dummy_threading
exceptions formatter fpformat future_builtins gdbm hotshot htmlentitydefs htmllib ihooks imageop imputil lib2to3 macpath
mailcap markupbase md5 mhlib mimetools mimify msilib multifile mutex new nis nntplib ossaudiodev parser pipes popen2
posixfile repr rexec rfc822 robotparser sets sgmllib sha smtpd sndhdr spwd sre statvfs stringold strop sunau sunaudio symbol
telnetlib thread tkColorChooser tkCommonDialog tkFileDialog tkFont tkMessageBox tkSimpleDialog toaiff ttk user uu whichdb
xdrlib xmllib xmlrpclib
"""
NEVER_GUESSED = STANDARD | PYTHON2_MODULES | frozenset(_ONCE_STANDARD.split())
# What authors call their own files. The index has packages of these names too, and they are never the ones meant.
_COMMONPLACE = re.compile(
    r"(common|config|constant|core|data|dataset|function|helper|lib|main|misc|model|module|param|script|setting|src|test|tool|util)s?"
)


class Guesses:
    """Each method returns why the package is not to be taken, as a clause, or "" if it may be."""

    def __init__(self, context: RunContext, survey: Survey) -> None:
        self._context = context
        self.date = survey.source.date if survey.source else timeline.today()
        self._release_files, self._conda_files = cache(release_files), cache(self._list_conda)

    def against_index(self, name: str, module: str | None) -> str:
        """`module` is None where an error named the package itself, and so no module that it must hold."""
        if _COMMONPLACE.fullmatch(name):
            return "that is a common name for an author's own file, and no package is guessed from it"
        if not (files := [file for file in releases(name) if not file.yanked]):
            return f"the index has no {name}"
        if not (dates := [file.date for file in files if file.date]):
            return f"the index does not say whether its {name} existed at the repository's date"
        if min(dates) > self.date:
            return f"the index's {name} first appeared on {min(dates)}, after the repository's date, {self.date}"
        if module is None:
            return ""
        release = max(
            (file for file in files if file.date and file.date <= self.date),
            key=lambda f: (
                not f.version.is_prerelease,
                f.version,
                f.wheel,
                "any." in f.filename,
                "linux" in f.filename,
            ),
        )
        try:
            holds = holds_module(self._release_files(release), module)
        except Unreadable as error:
            return f"the index's {release.filename} {error}, so what it holds is not known"
        return "" if holds else f"the index's {name} {release.version} does not hold it"

    def against_conda_module(self, name: str, module: str) -> str:
        if _COMMONPLACE.fullmatch(name):
            return self.against_index(name, module)
        return self._against_conda(
            name, lambda files: holds_module([file.partition("site-packages/")[2] for file in files], module)
        )

    def against_conda_file(self, name: str, path: str) -> str:
        return self._against_conda(name, lambda files: path in files)

    def _against_conda(self, name: str, holds: Callable[[list[str]], bool]) -> str:
        files = self._conda_files(name)
        if files is None:
            return f"conda-forge had no {name} at the repository's date, {self.date}"
        return "" if holds(files) else f"conda-forge's {name} does not hold it"

    def _list_conda(self, name: str) -> list[str] | None:
        settings = self._context.settings
        try:  # The oldest builds bear no date, and are let through.
            solved = conda.solve(settings, self._context.target, [name], self.date)
        except Failure:
            return None
        package = next((package for package in solved if package.name == name), None)
        return conda_files(conda.package_file(settings, package)) if package else None
