"""What the process of a background make does."""

import pickle
import sys

from ..api import make_tool
from ..notebooks.live import reporting_to
from ..store.journal import Listener


def main(message: bytes, listener: Listener) -> str:
    """The version that was made. The message is the user's own kernel's."""
    wish, variables, path = pickle.loads(message)
    sys.path += path  # for the notebook's own modules
    with reporting_to(listener):
        tool = make_tool(wish.source, wish.body, wish.options, variables.namespace(), wish.implementation, pin=True)
    return tool.record.version
