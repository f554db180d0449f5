"""Process-wide JAX settings: float64, and a private on-disk cache of compiled code."""

from __future__ import annotations

import os
from pathlib import Path

import jax
import platformdirs
from jax.extend.backend import get_compile_options

COMPILED_BYTES = 500 * 2**20


def cache_directory() -> Path:
    """This user's cache folder, which SYMPDASH_CACHE_DIR overrides. It may not exist yet."""
    return Path(os.environ.get("SYMPDASH_CACHE_DIR") or platformdirs.user_cache_dir("sympdash"))


def configure_jax() -> None:
    jax.config.update("jax_enable_x64", True)
    _avoid_miscompilation()
    _cache_compiled_code()


def _avoid_miscompilation() -> None:
    """Switch off the parts of older CPU compilers that give wrong results in silence.

    JAX 0.10 is the last for Python 3.11. Its YNNPACK reductions drop terms of long sums (JAX issue 39103),
    and its fusion emitters lose a sign in some small concatenations.
    """
    flags = []
    if jax.__version_info__ < (0, 12):
        flags.append("--xla_cpu_experimental_ynn_fusion_type=LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT")
    if jax.__version_info__ < (0, 11):
        flags.append("--xla_cpu_use_fusion_emitters=false")
        # For speed alone: a reduced solve becomes one kernel, as it does by itself in later releases.
        flags.append("--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=4000000")
    if not flags:
        return
    users = os.environ.get("XLA_FLAGS")
    os.environ["XLA_FLAGS"] = " ".join([*flags, users or ""])
    get_compile_options(num_replicas=1, num_partitions=1)  # XLA reads the variable once, here.
    # A child process with another JAX would abort on a flag that it does not know.
    if users is None:
        del os.environ["XLA_FLAGS"]
    else:
        os.environ["XLA_FLAGS"] = users


def _cache_compiled_code() -> None:
    if jax.config.jax_compilation_cache_dir is not None:  # type: ignore[attr-defined]
        return
    folder = cache_directory() / "compiled"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # JAX runs what it finds here, so the folder must be ours alone.
        if hasattr(os, "geteuid") and folder.stat().st_uid != os.geteuid():
            return
        folder.chmod(0o700)
    except OSError:
        return  # A read-only home costs only compilation time.
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_compilation_cache_max_size", COMPILED_BYTES)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
