"""What each sandbox adds to starting a process and to opening a file, beside `none`.

python benchmarks/sandboxes.py [NAME ...]
"""

import statistics
import sys
import time
from contextlib import closing

from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.sandbox.commands import run
from jupyter_toolmaker.sandbox.protocol import Access, Sandbox
from jupyter_toolmaker.sandbox.selection import start_backend

OPENS = 20_000


def seconds(sandbox: Sandbox, script: str, times: int) -> float:
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        assert run(sandbox, script).ok
        taken.append(time.perf_counter() - start)
    return statistics.median(taken)


def main() -> None:
    for name in ("none", *(sys.argv[1:] or ("bubblewrap", "landlock"))):
        backend, _ = start_backend(name, current_settings())
        with closing(backend.build("empty", lambda *_: None, Access())) as sandbox:
            start = seconds(sandbox, "true", 31)
            opens = seconds(sandbox, f"for ((n = 0; n < {OPENS}; n++)); do : < /dev/null; done", 3) - start
        print(f"{name}: {start * 1e3:.0f} ms a command, {opens / OPENS * 1e6:.0f} µs an open")


if __name__ == "__main__":
    main()
