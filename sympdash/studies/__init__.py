"""Sweeps of runs over an executor."""
