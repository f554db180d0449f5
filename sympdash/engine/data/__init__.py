"""Snapshots, where they are taken, and what is measured on them."""
