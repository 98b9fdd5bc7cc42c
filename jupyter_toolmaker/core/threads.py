"""Work in a thread that holds up neither an interrupt nor the end of the process."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T]) -> Future[T]:
    """Unlike an executor's thread, this one is not waited for when Python ends."""
    future = Future[T]()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="toolmaker-background", daemon=True).start()
    return future


def result_of(future: Future[T]) -> T:
    while not wait([future], 0.1).done:  # a kernel's interrupt does not always end a wait that has no limit
        continue
    return future.result()
