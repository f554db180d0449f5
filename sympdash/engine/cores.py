"""How many cores the numerical libraries use. Most arrays here are too small to gain from a second."""

from __future__ import annotations

import os
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401 (SciPy has a BLAS of its own, which must be loaded to be found)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_blas_thread() -> Any:
    """Limit BLAS to one thread from now on or, as a context manager, until the block ends.

    Its threads spin while they wait, which starves JAX and a server's pages. Its rounding also depends on
    their number, and training would turn that into another model.
    """
    return _controller().limit(limits=1, user_api="blas")


def spare_a_core() -> None:
    """On two cores, XLA loses more by handing small operations between them than it gains on large ones."""
    if (os.cpu_count() or 1) <= 2 and "NPROC" not in os.environ:
        os.environ.setdefault("PJRT_NPROC", "1")
