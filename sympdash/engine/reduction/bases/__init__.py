"""Linear bases from snapshots."""
