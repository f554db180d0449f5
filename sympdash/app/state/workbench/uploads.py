"""The snapshots that a visitor has uploaded, which outlive a page."""

from __future__ import annotations

import itertools

from sympdash.app.jobs.memo import held_bytes
from sympdash.app.jobs.visitor import Visitor
from sympdash.app.state.workbench.testbed import DataTestbed
from sympdash.engine.data.snapshots import Snapshots

KEPT_UPLOADS = 8


def uploads_of(visitor: Visitor) -> dict[str, DataTestbed]:
    """By their keys in a link, oldest first."""
    return visitor.kept.setdefault("workbench uploads", {})


def add_upload(visitor: Visitor, data: Snapshots, name: str) -> str:
    """Keep the data, and give their key. The oldest go when all together pass the limit on one file."""
    uploads = uploads_of(visitor)
    for key, known in uploads.items():
        if known.upload.digest == data.digest:
            uploads[key] = uploads.pop(key)
            return key
    taken = {known.label for known in uploads.values()} | {entry.source_name for entry in visitor.runs}
    labels = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
    number = next(visitor.kept.setdefault("upload numbers", itertools.count(1)))
    key = "upload" if number == 1 else f"upload-{number}"
    kept = uploads | {key: DataTestbed(data, next(label for label in labels if label not in taken))}
    room = visitor.limits.upload_bytes
    for oldest in uploads:
        if len(kept) > KEPT_UPLOADS or sum(known.upload.states.nbytes for known in kept.values()) > room:
            del kept[oldest]
    visitor.reserve_upload("workbench", held_bytes(kept))
    uploads.clear()
    uploads.update(kept)
    return key
