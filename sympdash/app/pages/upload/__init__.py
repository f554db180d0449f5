"""Opening a file of snapshots, or a model file, from the browser."""
