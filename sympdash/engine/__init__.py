"""The numerical engine: arrays in, arrays out."""
