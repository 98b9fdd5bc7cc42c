"""What the process of a background make does."""

import pickle
import sys

from ..core.events import Listener
from ..core.settings import current_settings
from ..making.entry import find_or_make_all
from ..making.request import new_request


def main(message: bytes, on_event: Listener) -> list[str]:
    """Make the tools and return their versions. The message is safe to unpickle, since the user's own kernel sent it."""
    (source, body, options, implementation), variables, path = pickle.loads(message)
    sys.path += path  # for the notebook's own modules
    # It is read again here: an unpickled spec has another hash, since msgspec knows a default by its identity.
    request = new_request(source, body, options, current_settings(), implementation)
    return [record.version for record in find_or_make_all(request, variables.namespace(), on_event, pin=True)]
