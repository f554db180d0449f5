"""The settings of JAX that only save time: fused loops, and a private cache of compiled code on disk."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jax
import platformdirs
from jax._src import compilation_cache

from sympdash.engine.guards import amend_every_compilation

COMPILED_BYTES = 500 * 2**20


def cache_directory() -> Path:
    """This user's cache folder, which SYMPDASH_CACHE_DIR overrides. It may not exist yet."""
    return Path(os.environ.get("SYMPDASH_CACHE_DIR") or platformdirs.user_cache_dir("sympdash"))


@cache
def tune_jax() -> None:
    """Called when sympdash first compiles something."""
    if jax.__version_info__ < (0, 11):
        amend_every_compilation(_with_fused_loops)
    _cache_compiled_code()


def _with_fused_loops(options: Any) -> Any:
    """A reduced solve becomes one kernel, as it does by itself from JAX 0.11 on.

    Python cannot set this option, but protocol buffers merge what is appended to a message.
    """

    def field(tag: bytes, content: bytes) -> bytes:
        return tag + bytes([len(content)]) + content

    entry = field(b"\x0a", b"xla_cpu_small_while_loop_byte_threshold") + field(b"\x12", b"4000000")
    # executable_build_options (field 3), its debug_options (3), and their xla_backend_extra_options (500).
    setting = field(b"\x1a", field(b"\x1a", field(b"\xa2\x1f", entry)))
    return type(options).ParseFromString(options.SerializeAsString() + setting)


class _HealingCache:
    """JAX's cache on disk, which drops what a full disk or a hard exit has left half written.

    JAX never replaces an entry that it cannot read. In JAX 0.10, one without its time stamp blocks every write.
    """

    def __init__(self, plain: Any, folder: Path) -> None:
        self._cache, self._path = plain, folder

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
    shortest = "jax_persistent_cache_min_compile_time_secs"
    jax.config.update(shortest, min(0.1, jax.config.values[shortest]))
    compilation_cache.reset_cache()  # JAX may have compiled before, and found no cache then.
