"""Letting code that opens windows run with no display. What only a person could answer is refused."""

import functools
from typing import Any, Callable, Dict

_WINDOWS = (
    "imshow namedWindow destroyWindow destroyAllWindows moveWindow resizeWindow setWindowTitle setWindowProperty "
    "startWindowThread setMouseCallback displayOverlay displayStatusBar"
)
_FILE_BACKENDS = ("agg", "cairo", "pdf", "pgf", "ps", "svg", "template")
_SPACE, _MOST_WAITS = 32, 100000


def _needs_a_person(name: str, *args: Any, **kwargs: Any) -> None:
    raise RuntimeError(
        "The code waits in {} for someone at a window, and a tool has no display. "
        "Call a function of the repository that takes that choice as an argument.".format(name)
    )


def _off_screen(original: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def choose(*args: Any, **kwargs: Any) -> Any:
        name = args[0] if args else kwargs.get("backend", kwargs.get("newbackend"))
        return original(name if str(name).lower() in _FILE_BACKENDS else "Agg")

    return choose


def _matplotlib(module: Any) -> None:
    module.use = _off_screen(module.use)
    module.rcParams.validate["backend"] = _off_screen(module.rcParams.validate["backend"])


def _pyplot(module: Any) -> None:
    module.switch_backend = _off_screen(module.switch_backend)
    module.pause = lambda interval: None
    module.Figure.waitforbuttonpress = lambda *args, **kwargs: True
    module.Figure.ginput = functools.partial(_needs_a_person, "ginput")


def _opencv(module: Any) -> None:
    waits, sliders = [0], {}

    def wait(delay: int = 0) -> int:
        waits[0] += 1
        if waits[0] > _MOST_WAITS:
            _needs_a_person("cv2.waitKey")
        # Never Escape or `q`, on which a loop over frames would end early and return a part of its result.
        return -1 if delay > 0 else _SPACE

    def add_slider(name: str, window: str, value: int, *rest: Any) -> None:
        sliders[name, window] = value

    for name in _WINDOWS.split():
        setattr(module, name, lambda *args, **kwargs: None)
    for name in ("selectROI", "selectROIs"):
        setattr(module, name, functools.partial(_needs_a_person, "cv2." + name))
    module.waitKey = module.waitKeyEx = wait
    module.pollKey = functools.partial(wait, 1)
    module.getWindowProperty = lambda *args: 1.0  # it is still open
    module.createTrackbar = module.setTrackbarPos = add_slider
    module.getTrackbarPos = lambda name, window: sliders[name, window]


def _pillow(module: Any) -> None:
    module.show = lambda *args, **kwargs: True


def install(_: str) -> Dict[str, Callable[[Any], None]]:
    return {"matplotlib": _matplotlib, "matplotlib.pyplot": _pyplot, "cv2": _opencv, "PIL.ImageShow": _pillow}
