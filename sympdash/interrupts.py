"""Ctrl-C in the `sympdash` command. This is imported first of all, and so uses the standard library only.

A KeyboardInterrupt that lands in an import can crash a compiled library, and Python drops one that lands in a
garbage-collection callback, of which JAX has one.
"""

from __future__ import annotations

import _thread
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130
"""The exit status."""


@contextmanager
def quitting_at_ctrl_c() -> Iterator[None]:
    """For a stretch with nothing to save or tidy, such as imports. Any other use of Ctrl-C is left alone."""
    _replace_handler(signal.default_int_handler, _quit)
    try:
        yield
    finally:
        raise_at_ctrl_c()


def raise_at_ctrl_c() -> None:
    _replace_handler(_quit, signal.default_int_handler)


def _quit(*_: object) -> None:
    os._exit(INTERRUPTED)


def _replace_handler(old: object, new: signal._HANDLER) -> None:
    if signal.getsignal(signal.SIGINT) is old and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, new)


def _interrupt_again(dropped: sys.UnraisableHookArgs) -> None:
    if dropped.exc_type is KeyboardInterrupt:
        # A little later, since one raised in this hook would be dropped too.
        threading.Timer(0.01, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(dropped)


def _is_the_command() -> bool:
    """Whether Python was started on the script `sympdash`, or with `-m sympdash`."""
    program = sys.orig_argv[-len(sys.argv) :][:1]
    return any(os.path.basename(name) in ("sympdash", "sympdash.exe") for name in program)


# Python imports the whole package, and so JAX, before any of the command's code. `main` ends this stretch.
if _is_the_command():
    _replace_handler(signal.default_int_handler, _quit)
    sys.unraisablehook = _interrupt_again
