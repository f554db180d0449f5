"""Run the timing benchmarks one after another, each in a process of its own, and print their tables."""

from __future__ import annotations

import argparse
import os
import platform
import subprocess
import sys
from importlib.metadata import version

TIMINGS = ("peers", "training", "solving", "browser", "scaling", "features", "files", "classroom")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Only these, of: {', '.join(TIMINGS)}.")
    parser.add_argument("--baseline", metavar="SCRIPT", help="A training script to compare with.")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(TIMINGS):
        parser.error(f"unknown benchmark {unknown.pop()!r}")
    libraries = ", ".join(f"{name} {version(name)}" for name in ("jax", "numpy", "scipy", "panel", "pymor"))
    print(f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}, {libraries}\n")
    for name in arguments.names or TIMINGS:
        print(f"## {name}\n", flush=True)
        options = ["--baseline", arguments.baseline] if name == "training" and arguments.baseline else []
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=True)


main()
