"""Saves each figure that a program shows, since it has no screen."""

import atexit
import os
import time
from typing import Any, Dict

from .hooks import watch


def save_when_shown(pyplot: Any) -> None:
    savefig, folder = pyplot.savefig, os.environ["TOOLMAKER_FIGURES"]
    last: Dict[str, Any] = {}

    def save() -> None:
        for number in pyplot.get_fignums():
            if len(os.listdir(folder)) < 20:
                name = os.path.join(folder, "{:.6f}.png".format(time.time()))
                pyplot.figure(number).savefig(name, format="png", bbox_inches="tight")

    def show_later(*args: Any, **kwargs: Any) -> None:
        last["waiting"] = True

    def show(block: Any = None, *args: Any, **kwargs: Any) -> None:
        if block is False or (block is None and pyplot.isinteractive()):
            show_later()
        elif pyplot.get_fignums():
            last["figure"] = pyplot.gcf()
            save()
            pyplot.close("all")  # as closing the windows would, or the next plot is drawn over this one

    def save_current(*args: Any, **kwargs: Any) -> Any:
        closed = "figure" in last and not pyplot.get_fignums()
        return (last["figure"].savefig if closed else savefig)(*args, **kwargs)

    pyplot.show, pyplot.savefig, pyplot.Figure.show = show, save_current, show_later
    atexit.register(lambda: "waiting" in last and save())  # type: ignore[func-returns-value]


if __name__ == "sitecustomize":
    watch({"matplotlib.pyplot": save_when_shown})
