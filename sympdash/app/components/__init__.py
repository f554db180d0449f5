"""What pages are made of. No numerics."""
