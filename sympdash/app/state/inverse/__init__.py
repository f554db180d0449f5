"""The experiments of the Inverse and control page."""
