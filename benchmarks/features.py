"""Each method and system on a small and a large input, from Python and from the command line.

The sizes are none of the defaults. Trained methods take few steps, so that their overheads show. Python is
timed warm, and a command is a new process with its compiled code on disk, errors on held-out data included.
"""

from __future__ import annotations

from collections.abc import Iterator
from tempfile import TemporaryDirectory

import sympdash as sd
from benchmarks.common import duration, in_new_process, timed
from sympdash.engine.compilation import cache_directory
from tests.support.markdown import print_table

STEPS = 100
WAVE_NODES = (70, 700)
SYSTEM_NODES = {
    "wave": (300, 30_000),
    "toda": (50, 1000),
    "sine-gordon": (100, 3000),
    "schroedinger": (100, 1000),
}
SYSTEM_NODES["membrane"] = (20, 200)


def command_seconds(*arguments: str) -> float:
    return in_new_process(["-m", "sympdash", *arguments], str(cache_directory()))[0]


def method_rows() -> Iterator[list[str]]:
    data = {nodes: sd.snapshots(sd.LinearWave(nodes=nodes)) for nodes in WAVE_NODES}
    for name, method in sd.METHODS.items():
        if method.searches:  # `benchmarks.tolerance` times it.
            continue
        cells, options = [f"`{name}`"], {"steps": STEPS} if method.trained else {}
        for nodes, snapshots in data.items():
            sd.reduce(snapshots, name, dim=6, **dict.fromkeys(options, 1)).errors(mu=0.5)
            seconds, rom = timed(lambda: sd.reduce(snapshots, name, dim=6, **options))  # noqa: B023
            with TemporaryDirectory() as folder:
                flags = [
                    f"--method={name}",
                    "--dim=6",
                    f"--set=nodes={nodes}",
                    f"--out={folder}/model.safetensors",
                ]
                command = command_seconds(
                    "reduce", "wave", *flags, *(f"--{k}={v}" for k, v in options.items())
                )
            cells += map(duration, (seconds, timed(lambda: rom.errors(mu=0.55))[0], command))  # noqa: B023
        yield cells


def system_rows() -> Iterator[list[str]]:
    for name, sizes in SYSTEM_NODES.items():
        cells = [f"`{name}`"]
        for nodes in sizes:
            system = sd.SYSTEMS[name](nodes=nodes)
            mu = float(system.centre[0])
            seconds = min(timed(lambda: system.solve(mu=mu))[0] for _ in range(2))  # noqa: B023
            command = command_seconds("solve", name, f"--set=nodes={nodes}", f"--at=mu={mu}")
            cells += [f"{system.size:,}", duration(seconds), duration(command)]
        yield cells


def main() -> None:
    jobs = [f"{job}, {nodes} nodes" for nodes in WAVE_NODES for job in ("`reduce`", "`errors`", "command")]
    print_table(["method", *jobs], method_rows())
    print_table(["full solve", *["N", "Python", "command"] * 2], system_rows())


if __name__ == "__main__":
    main()
