"""Optimisers, losses and the training loop."""
