"""Structure-preserving model reduction."""
