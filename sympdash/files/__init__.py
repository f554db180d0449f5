"""Model files, snapshot readers and exports."""
