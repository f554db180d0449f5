"""The search behind `auto` and `tolerance=`: it builds candidates, judges them and keeps the best."""
