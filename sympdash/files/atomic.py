"""Writing a file so that a reader, or a crash, sees the old contents or the new, never a part."""

from __future__ import annotations

import os
import uuid
from pathlib import Path

from sympdash.engine.errors import InputError


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            if target.is_file():
                partial.chmod(target.stat().st_mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if partial.exists():
            partial.unlink()
