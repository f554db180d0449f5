"""The settings of JAX that right results need. They are all that importing the package changes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
from jax._src import compiler


def guard_jax() -> None:
    """Compute in float64, and switch off the parts of older CPU compilers that give wrong results in silence.

    JAX 0.10 is the last for Python 3.11. Its YNNPACK reductions drop terms of long sums (JAX issue 39103),
    and its fusion emitters lose a sign in some small concatenations.
    """
    jax.config.update("jax_enable_x64", True)
    if jax.__version_info__ >= (0, 12):
        return
    guards: dict[str, Any] = {"xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"}
    if jax.__version_info__ < (0, 11):
        guards["xla_cpu_use_fusion_emitters"] = False

    def guarded(options: Any) -> Any:
        options.env_option_overrides = list((guards | dict(options.env_option_overrides)).items())
        return options

    amend_every_compilation(guarded)
    jax.clear_caches()  # What was compiled before had no guards.


def amend_every_compilation(amended: Callable[[Any], Any]) -> None:
    """Change XLA's options through a private function of JAX, so only for releases that no longer change.

    XLA_FLAGS is read at JAX's first call, which may be past. A jit's own `compiler_options` miss eager operations
    and a user's jit around `flow`.
    """
    plain = compiler.get_compile_options
    compiler.get_compile_options = lambda *arguments, **named: amended(plain(*arguments, **named))
