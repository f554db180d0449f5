"""The lessons' settings, computations and sentences."""
