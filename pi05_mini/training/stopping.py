"""Let a run finish its step and save, before Ctrl-C, SIGTERM or a notebook's interrupt takes effect."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def deferring_signals() -> Iterator[list[int | BaseException]]:
    """Yields the signals that have come. The first is delivered at the end, and a second Ctrl-C at once.

    The caller may add an exception to the list, which is then raised at the end in the same way.
    """
    received: list[int | BaseException] = []
    handlers = {}
    if threading.current_thread() is threading.main_thread():  # no other thread is sent any
        found = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        handlers = {number: old for number, old in found.items() if old not in (signal.SIG_IGN, None)}

    def note(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if number == signal.SIGINT:  # whoever presses it twice does not want to wait
            signal.signal(number, handlers[signal.SIGINT])

    for number in handlers:
        signal.signal(number, note)
    try:
        yield received
    finally:
        for number, old in handlers.items():
            signal.signal(number, old)
    if received:
        if isinstance(received[0], BaseException):
            raise received[0]
        signal.raise_signal(received[0])
