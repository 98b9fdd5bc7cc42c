import gc
import time
from concurrent.futures import ThreadPoolExecutor

from jupyter_toolmaker.core.render.own_code import own_body
from jupyter_toolmaker.core.spec.names import free_names

CODE = "def f(x):\n" + "    y = [g(x) + 1, {'a': (x, -x)}]\n" * 200


def test_a_display_and_a_make_can_parse_at_the_same_time():
    """A finalizer that runs in the middle of a parse lets the other thread in."""

    def let_others_run(*_):
        time.sleep(0.0001)

    gc.callbacks.append(let_others_run)
    try:
        with ThreadPoolExecutor(2) as threads:
            shown = threads.submit(lambda: {own_body(CODE, "def f(x): ...") for _ in range(10)})
            names = threads.submit(lambda: {tuple(free_names(CODE)) for _ in range(10)})
    finally:
        gc.callbacks.remove(let_others_run)
    assert (shown.result(), names.result()) == ({CODE.strip()}, {("g",)})
