"""Process-wide JAX settings: float64, guards against miscompilation, and a private on-disk cache of compiled code."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import jax
import platformdirs
from jax._src import compilation_cache, compiler
from jax.extend.backend import get_compile_options

COMPILED_BYTES = 500 * 2**20


def cache_directory() -> Path:
    """This user's cache folder, which SYMPDASH_CACHE_DIR overrides. It may not exist yet."""
    return Path(os.environ.get("SYMPDASH_CACHE_DIR") or platformdirs.user_cache_dir("sympdash"))


def configure_jax() -> None:
    jax.config.update("jax_enable_x64", True)
    _fuse_small_loops()
    _avoid_miscompilation()
    _cache_compiled_code()


def _avoid_miscompilation() -> None:
    """Switch off the parts of older CPU compilers that give wrong results in silence.

    JAX 0.10 is the last for Python 3.11. Its YNNPACK reductions drop terms of long sums (JAX issue 39103),
    and its fusion emitters lose a sign in some small concatenations.

    XLA_FLAGS is read at JAX's first call, which may be past. A jit's own `compiler_options` miss eager operations
    and a user's jit around `flow`. So they are added to every compilation, in releases that no longer change.
    """
    if jax.__version_info__ >= (0, 12):
        return
    guards: dict[str, Any] = {"xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"}
    if jax.__version_info__ < (0, 11):
        guards["xla_cpu_use_fusion_emitters"] = False
    unguarded = compiler.get_compile_options

    def guarded(*arguments: Any, **named: Any) -> Any:
        options = unguarded(*arguments, **named)
        options.env_option_overrides = list((guards | dict(options.env_option_overrides)).items())
        return options

    compiler.get_compile_options = guarded
    jax.clear_caches()  # What was compiled before had no guards.


def _fuse_small_loops() -> None:
    """For speed alone: a reduced solve becomes one kernel, as it does by itself from JAX 0.11 on.

    XLA takes this only from the environment, so it has no effect if JAX has already been used.
    """
    if jax.__version_info__ >= (0, 11):
        return
    users = os.environ.get("XLA_FLAGS")
    flag = "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=4000000"
    os.environ["XLA_FLAGS"] = f"{flag} {users or ''}"
    get_compile_options(num_replicas=1, num_partitions=1)  # XLA reads the variable once, here.
    # A child process with another JAX would abort on a flag that it does not know.
    if users is None:
        del os.environ["XLA_FLAGS"]
    else:
        os.environ["XLA_FLAGS"] = users


class _HealingCache:
    """JAX's cache on disk, which drops what a full disk or a hard exit has left half written.

    JAX never replaces an entry that it cannot read. In JAX 0.10, one without its time stamp blocks every write.
    """

    def __init__(self, cache: Any, folder: Path) -> None:
        self._cache, self._path = cache, folder

    def get(self, key: str) -> bytes | None:
        try:
            entry = self._cache.get(key)
        except OSError:
            return None
        if entry is None or _is_whole(entry):
            return entry
        with suppress(OSError):
            (self._path / f"{key}-cache").unlink()
        return None

    def put(self, key: str, entry: bytes) -> None:
        """A disk that stays full costs only compilation time."""
        for _ in range(2):
            with suppress(OSError):
                return self._cache.put(key, entry)
            for path in self._path.glob("*-cache"):
                with suppress(OSError):
                    if not path.with_name(path.name.removesuffix("cache") + "atime").exists():
                        path.unlink()
        return None


def _is_whole(entry: bytes) -> bool:
    try:
        return bool(compilation_cache.decompress_executable(entry))
    except Exception:  # Each compression library that JAX may use has its own error.
        return False


def _heal_cache(folder: Path) -> None:
    """JAX has no public way to choose the cache's class. A release without these functions keeps its own."""
    if not all(hasattr(compilation_cache, name) for name in ("get_file_cache", "decompress_executable")):
        return
    plain = compilation_cache.get_file_cache

    def healing(path: str) -> Any:
        found = plain(path)
        return (_HealingCache(found[0], folder), path) if found and path == str(folder) else found

    compilation_cache.get_file_cache = healing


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
    _heal_cache(folder)
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_compilation_cache_max_size", COMPILED_BYTES)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
