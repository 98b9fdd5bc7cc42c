"""Recognising failures of the machine or the network. No repair helps, and trying one would spoil the recipe."""

import re
import shutil
from pathlib import Path

from ..core.files import raise_if_full
from ..core.network import index_url, without_credentials
from ..core.texts import shortened
from ..errors import DownloadError
from ..sandbox.environments.failure import Failure
from .rules.rule import BUILDING

_LOW_DISK_BYTES = 2**26
_UNREACHABLE = re.compile(r"Request failed after \d+ retries|error (sending request for url|reading a body from)")
# One dead address among the requirements is the recipe's fault after all.
_ONE_ADDRESS = re.compile(r"Failed to download[^\n`]*`[\w.-]+ @ ")
# To uv, a package behind a password is one that does not exist. Some indexes do answer 403 for those that they lack.
_NEEDS_PASSWORD = re.compile(
    r"(?s)could not be queried due to a lack of valid auth|\b(pip|setuptools|wheel) was not found.* 403 "
)


def raise_if_outage(failure: Failure, cache: Path) -> None:
    # A running tool may instead have filled its own scratch space, which has been freed by now.
    if failure.stage in BUILDING or shutil.disk_usage(cache).free < _LOW_DISK_BYTES:
        raise_if_full(failure.log)
    if failure.stage not in BUILDING or failure.stage == "setup":
        return
    index = without_credentials(index_url())
    if _NEEDS_PASSWORD.search(failure.log):
        raise DownloadError(
            f"The package index, {index}, wants a password. Put its address with the password in PIP_INDEX_URL and, "
            "if you trust the repository with that, add --env PIP_INDEX_URL."
        )
    if _UNREACHABLE.search(failure.log) and not _ONE_ADDRESS.search(failure.log):
        cause = shortened(failure.log.rpartition("cause: ")[2].partition("\n")[0], 200)
        raise DownloadError(
            f"The package index, {index}, does not answer ({cause}). Check your network and proxy, and run again."
        )
