"""The dashboard, and how the engine's objects show themselves in a notebook."""
