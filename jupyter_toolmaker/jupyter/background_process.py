"""What the process of a background make does."""

import pickle
import sys

from ..core.events import Listener
from ..core.settings import current_settings
from ..making.entry import find_or_make
from ..making.request import MakeRequest


def main(message: bytes, on_event: Listener) -> str:
    """Make the tool and return its version. The message is safe to unpickle, since the user's own kernel sent it."""
    source, body, options, variables, path = pickle.loads(message)
    sys.path += path  # for the notebook's own modules
    request = MakeRequest(source, body, options, current_settings())
    return find_or_make(request, variables.namespace(), on_event, pin=True).version
