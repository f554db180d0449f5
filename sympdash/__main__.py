"""`python -m sympdash` is the `sympdash` command."""

from sympdash.cli import main

main()
