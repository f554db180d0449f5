"""Process-wide JAX settings: float64, and a private on-disk cache of compiled code."""

from __future__ import annotations

import os
from pathlib import Path

import jax
import platformdirs

COMPILED_BYTES = 500 * 2**20


def cache_directory() -> Path:
    """This user's cache folder, which SYMPDASH_CACHE_DIR overrides. It may not exist yet."""
    return Path(os.environ.get("SYMPDASH_CACHE_DIR") or platformdirs.user_cache_dir("sympdash"))


def configure_jax() -> None:
    jax.config.update("jax_enable_x64", True)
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
