"""The four guided lessons, and their export as single files."""
