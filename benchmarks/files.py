"""Each reader and export beside the bare library call: `python -m benchmarks.files`."""

from __future__ import annotations

import csv
import io
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.io import loadmat, savemat

import sympdash as sd
from benchmarks.common import duration, median_seconds
from sympdash.files.tables import csv_text
from sympdash.files.trajectories import trajectory_bytes
from tests.support.markdown import print_table

SHAPES = {"small": (5, 50, 64), "large": (20, 200, 512)}
TALL = (1, 200_000, 4)
Job = tuple[str, Callable[[], Any], Callable[[], Any]]


def _snapshots(shape: tuple[int, int, int]) -> sd.Snapshots:
    states = np.random.default_rng(0).normal(size=shape)
    return sd.Snapshots(states, np.linspace(0, 1, shape[1]), {"mu": np.linspace(0.4, 0.6, shape[0])})


def _load_npz(path: Path) -> dict[str, np.ndarray]:
    with np.load(path) as file:
        return dict(file)


def _load_hdf5(path: Path) -> dict[str, np.ndarray]:
    with h5py.File(path) as file:
        return {name: dataset[()] for name, dataset in file.items()}


def _reader(name: str, path: Path, bare: Callable[[Path], Any], data: sd.Snapshots, **layout: Any) -> Job:
    ours = partial(sd.read_snapshots, path, **layout)
    assert np.array_equal(ours().states, data.states), name
    return f"read {name}", ours, partial(bare, path)


def _binary_jobs(data: sd.Snapshots, folder: Path) -> Iterator[Job]:
    arrays = {"states": data.states, "times": data.times, **data.parameters}
    np.savez(path := folder / "a.npz", **arrays)
    yield _reader("npz", path, _load_npz, data)
    np.save(path := folder / "a.npy", data.states)
    yield _reader("npy", path, np.load, data, dt=1, time_axis=1, trajectory_axis=0, order="stacked")
    with h5py.File(path := folder / "a.h5", "w") as file:
        file.update(arrays)
    yield _reader("HDF5", path, _load_hdf5, data)
    savemat(path := folder / "a.mat", arrays, do_compression=True)
    yield _reader("MATLAB v7", path, loadmat, data)
    yield "write npz", partial(trajectory_bytes, data), lambda: np.savez(io.BytesIO(), **arrays)


def _text_jobs(data: sd.Snapshots, folder: Path) -> Iterator[Job]:
    text = trajectory_bytes(data, "csv")
    (path := folder / "a.csv").write_bytes(text)
    load = partial(np.loadtxt, delimiter=",", skiprows=1)
    yield _reader("CSV", path, load, data)
    (commas := folder / "b.csv").write_bytes(text.replace(b",", b";").replace(b".", b","))
    yield _reader("CSV, decimal commas", commas, lambda _: load(path), data)
    table = load(path)
    yield (
        "write CSV",
        partial(trajectory_bytes, data, "csv"),
        lambda: np.savetxt(io.BytesIO(), table, "%.17g", ","),
    )


def _table_job(count: int) -> Job:
    rows = [{"label": f"run {k}", "dim": k, **dict.fromkeys("abcdef", k / 7)} for k in range(count)]
    return (
        "write rows",
        partial(csv_text, rows),
        lambda: csv.DictWriter(io.StringIO(), rows[0]).writerows(rows),
    )


def _measured(size: str, job: Job, repeats: int) -> list[str]:
    name, ours, bare = job
    own, reference = median_seconds(ours, repeats), median_seconds(bare, repeats)
    return [name, size, duration(own), duration(reference), f"{own / reference:.2f}"]


def _rows(folder: Path) -> Iterator[list[str]]:
    for shape in (*SHAPES.values(), TALL):
        data, repeats = _snapshots(shape), 15 if shape == SHAPES["small"] else 3
        for jobs in (_text_jobs,) if shape == TALL else (_binary_jobs, _text_jobs):
            yield from (
                _measured(" × ".join(f"{n:,}" for n in shape), job, repeats) for job in jobs(data, folder)
            )
    for count in (50, 10_000):
        yield _measured(f"{count:,} rows", _table_job(count), 5)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(["job", "size", "sympdash", "bare library call", "ratio"], _rows(Path(folder)))


if __name__ == "__main__":
    main()
