"""Opening a file of snapshots, or a model file, from the browser."""

from sympdash.views.upload.panel import UploadPanel

__all__ = ["UploadPanel"]
