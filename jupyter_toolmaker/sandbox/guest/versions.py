"""Which Python this is. Before 3.6 these files run translated, as `sandbox/old_python` explains."""

import sys
from typing import Any

PYTHON2 = sys.version_info[0] == 2
# None unless this Python is an old one.
backports: Any = __import__("_toolmaker_backports") if sys.version_info[:2] < (3, 6) else None
