"""The workbench page: train a reduced model and watch it."""
