"""Panel viewers and plots. No numerics."""
