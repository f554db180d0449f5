"""The Inverse and control page."""
