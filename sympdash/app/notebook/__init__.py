"""How the engine's objects show themselves in a notebook: their tables and their `plot` methods."""
