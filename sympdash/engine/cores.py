"""How many cores BLAS and XLA use. Most arrays here are too small to gain from a second."""

from __future__ import annotations

from functools import cache
from typing import Any

import jax
import scipy.linalg  # noqa: F401 (SciPy has a BLAS of its own, which must be loaded to be found)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_blas_thread() -> Any:
    """Limit BLAS to one thread from now on or, as a context manager, until the block ends.

    Its threads spin while they wait, which starves JAX and a server's pages. Its rounding also depends on
    their number, and training would turn that into another model.
    """
    return _controller().limit(limits=1, user_api="blas")


def compute_in_the_caller() -> None:
    """Have XLA run each computation where it is called. This takes effect only before JAX's first one.

    Otherwise they share a few threads of XLA's own, and a short one waits there for other callers' long ones.
    """
    jax.config.update("jax_cpu_enable_async_dispatch", False)
