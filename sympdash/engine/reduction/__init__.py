"""Bases, methods, reduced models and their errors."""
