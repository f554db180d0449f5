"""How a class finds a server and joins it."""
