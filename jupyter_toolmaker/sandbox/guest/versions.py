"""Which Python this is. Before 3.6 these files run translated, as `sandbox/old_python` explains."""

import sys
from typing import Any

PYTHON2 = sys.version_info[0] == 2
# None unless this Python is an old one.
backports: Any = __import__("_toolmaker_backports") if sys.version_info[:2] < (3, 6) else None
# Once `threading` is imported, each fork runs its handlers, which is a tenth of a short call.
RLock: Any = __import__("threading" if PYTHON2 else "_thread").RLock
