"""Opening a file of snapshots, or a model file, from the browser."""

from sympdash.app.pages.upload.panel import UploadPanel

__all__ = ["UploadPanel"]
