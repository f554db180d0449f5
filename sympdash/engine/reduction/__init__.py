"""Snapshots, bases, methods, reduced models and their errors."""
