"""The run cache: its size, damaged entries, other recipes and a writer that is killed."""

import os
import subprocess
import sys
import time
from dataclasses import replace

import pytest

import sympdash as sd
from sympdash.app.jobs.cache import TABLE_SECONDS, RunCache

WAVE = sd.LinearWave(nodes=16)


@pytest.fixture(scope="module")
def models():
    return [sd.reduce(WAVE, "psd", 4, seed=seed) for seed in range(4)]


def entry(directory, model):
    return directory / f"{model.run.key}.safetensors"


def test_the_entry_used_longest_ago_goes_first(models, tmp_path):
    cache = RunCache(tmp_path)
    for age, model in enumerate(models[:3]):
        cache.store(model)
        os.utime(entry(tmp_path, model), (age, age))
    cache.max_bytes = sum(path.stat().st_size for path in tmp_path.iterdir())
    cache.load(models[0].run.key)
    cache.store(models[3])
    assert [cache.load(model.run.key) is not None for model in models] == [True, False, True, True]


def test_a_model_larger_than_the_cache_evicts_nothing(models, tmp_path):
    cache = RunCache(tmp_path)
    cache.store(models[0])
    cache.max_bytes = entry(tmp_path, models[0]).stat().st_size
    cache.store(sd.reduce(WAVE, "psd", 8))
    assert list(tmp_path.iterdir()) == [entry(tmp_path, models[0])]


def test_another_recipe_never_takes_an_entry_for_its_own(models, tmp_path):
    cache, model = RunCache(tmp_path), models[0]
    cache.store(model)
    newer = replace(model.run, recipe=model.run.recipe + 1)
    assert cache.load(newer.key) is None
    entry(tmp_path, model).rename(tmp_path / f"{newer.key}.safetensors")
    assert cache.load(newer.key) is None


def test_a_damaged_entry_is_a_miss_and_is_replaced(models, tmp_path):
    cache, model = RunCache(tmp_path), models[0]
    cache.store(model)
    path = entry(tmp_path, model)
    path.write_bytes(path.read_bytes()[:-8])
    assert cache.load(model.run.key) is None
    cache.store(model)
    assert cache.load(model.run.key).run == model.run


def test_a_cache_that_cannot_be_written_costs_only_a_warning(models, tmp_path, caplog):
    (tmp_path / "file").touch()
    cache = RunCache(tmp_path / "file" / "runs")
    cache.store(models[0])
    assert "not updated" in caplog.text
    assert cache.load(models[0].run.key) is None


def test_an_old_table_is_not_restored(models, tmp_path):
    cache = RunCache(tmp_path)
    cache.store(models[0])
    cache.store_table("secret", {models[0].run.key: "finished", models[1].run.key: "never finished"})
    assert [label for _, label in cache.load_table("secret")] == ["finished"]
    (table,) = tmp_path.glob("*.json")
    os.utime(table, (0, time.time() - TABLE_SECONDS - 1))
    assert list(cache.load_table("secret")) == []


_STALLED_WRITER = """
import os, pathlib, sys, threading
import sympdash as sd
from sympdash.app.jobs.cache import RunCache

directory = pathlib.Path(sys.argv[1])
model = sd.load(directory / "mine.safetensors")

def stall(descriptor):
    os.ftruncate(descriptor, 100)
    os.write(1, b"half written\\n")
    threading.Event().wait()

os.fsync = stall
threading.Thread(target=model.save, args=[directory / "mine.safetensors"]).start()
RunCache(directory).store(model)
"""


def test_a_kill_in_the_middle_of_writes_leaves_every_earlier_file_readable(models, tmp_path):
    cache = RunCache(tmp_path)
    for model in models:
        cache.store(model)
    models[0].save(tmp_path / "mine.safetensors")
    with subprocess.Popen(
        [sys.executable, "-c", _STALLED_WRITER, tmp_path], stdout=subprocess.PIPE
    ) as writer:
        try:
            assert [writer.stdout.readline() for _ in range(2)] == [b"half written\n"] * 2
        finally:
            writer.kill()
    assert [cache.load(model.run.key).run for model in models] == [model.run for model in models]
    assert sd.load(tmp_path / "mine.safetensors").run == models[0].run
