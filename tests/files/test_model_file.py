"""Model files come back whole, or are refused with the cause."""

import json
import os

import jax.numpy as jnp
import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

import sympdash as sd
from sympdash.engine.reduction.run import RECIPE
from sympdash.files import model_file
from sympdash.files.shipped import shipped_model

WAVE = sd.LinearWave(nodes=30, actuators=[5])


@pytest.fixture(scope="module")
def data():
    return sd.snapshots(WAVE, count=5)


def perturbed(source, method, **options):
    """A model with weights that are all different, made without the cost of training."""
    rom, random = next(sd.training(source, method, dim=4, **options)).model, np.random.default_rng(0)
    for modules in rom.weights.values():
        for module in modules:
            module.update(
                {n: w + 0.01 * random.normal(size=w.shape) for n, w in module.items() if n != "stiefel"}
            )
    return rom.with_weights(rom.weights)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        *(
            (name, {"depth": 1} if name in ("sae", "autoencoder", "autoencoder-weak") else {})
            for name, method in sd.METHODS.items()
            if method.has_dynamics
        ),
        ("sae", {"depth": 1, "stages": [8], "encoder_depth": 2, "layers": "linear-activation"}),
    ],
)
def test_every_method_solves_the_same_after_loading(data, tmp_path, method, options):
    rom, controls = perturbed(data, method, **options), np.ones((199, 1))
    rom.save(tmp_path / "model.safetensors")
    loaded = sd.load(tmp_path / "model.safetensors")
    assert (loaded.run, loaded.system, loaded.layers()) == (rom.run, WAVE, rom.layers())
    np.testing.assert_allclose(
        *(m.solve(mu=0.5, controls=controls).states for m in (loaded, rom)), atol=1e-10
    )
    assert model_file.to_bytes(loaded) == model_file.to_bytes(rom)


def test_a_model_of_snapshots_alone_solves_from_its_file(data):
    rom = perturbed(sd.Snapshots(data.states, data.times**2, data.parameters), "psd")
    loaded, mu = model_file.from_bytes(model_file.to_bytes(rom)), data.parameters["mu"][1]
    run = loaded.solve(mu=mu)
    np.testing.assert_allclose(run.states, rom.solve(mu=mu).states, atol=1e-12)
    np.testing.assert_allclose(run.latent[0], rom.encode(data.states[1, 0]), atol=1e-10)


def test_the_shipped_model_is_the_current_default_recipe():
    rom = shipped_model()
    assert rom.run == sd.Run.describe(sd.LinearWave(), "sae", 4, seed=0)
    assert rom.run.recipe == RECIPE
    assert rom.decoder.network == next(sd.training(sd.LinearWave(), "sae", 4)).model.decoder.network
    assert max(rom.errors(mu=mu).reduction for mu in np.linspace(5 / 12, 2 / 3, 25)) <= 0.025


def chain(cubic=0.1, height=1.0, size=6):
    return sd.System(
        lambda q, p, k: p @ p / 2 + k * jnp.sum(jnp.diff(q) ** 2) + cubic * jnp.sum(q**4),
        lambda k: (height * np.sin(np.arange(size)), np.zeros(size)),
        {"k": (1.0, 2.0)},
        t_end=1.0,
        steps=20,
    )


def test_a_users_model_needs_its_system_again_and_notices_another():
    rom = sd.reduce(sd.snapshots(chain(), count=3), "psd", dim=4)
    bare = model_file.from_bytes(model_file.to_bytes(rom))
    np.testing.assert_array_equal(bare.decode(np.ones(4)), rom.decode(np.ones(4)))
    with pytest.raises(sd.InputError, match=r"sd.load\(path, system="):
        bare.solve(k=1.5)
    saved_again = model_file.to_bytes(bare)
    found = model_file.from_bytes(saved_again, chain()).solve(k=1.5).states
    np.testing.assert_allclose(found, rom.solve(k=1.5).states, atol=1e-12)
    others = {"Hamiltonian": chain(cubic=0.1001), "initial state": chain(height=2), "size": chain(size=7)}
    for difference, other in others.items():
        with pytest.raises(sd.InputError, match=f"differs in its {difference}"):
            model_file.from_bytes(saved_again, other)


@pytest.fixture(scope="module")
def saved():
    return model_file.to_bytes(shipped_model())


@given(st.floats(0, 0.9999))
def test_a_truncated_file_is_refused(saved, share):
    with pytest.raises(ValueError, match="truncated"):
        model_file.from_bytes(saved[: int(share * len(saved))])


@given(st.floats(0, 0.9999))
def test_a_changed_byte_is_noticed(saved, share):
    damaged = bytearray(saved)
    damaged[int(share * len(saved))] ^= 1
    with pytest.raises(model_file.ModelFileError):
        model_file.from_bytes(bytes(damaged))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d, a: d.update(format=99), "format 99.*Upgrade"),
        (lambda d, a: d["run"].update(method="os.system"), "Unknown method"),
        (lambda d, a: d["run"]["system"]["settings"].update(nodes=64), "does not fit the system"),
        (lambda d, a: d["decoder"].pop(0), "sizes of its layers"),
        (lambda d, a: d["decoder"][1][1].update(activation="eval"), "Unknown activation"),
        (lambda d, a: a.pop("times"), "'times' is missing"),
        (lambda d, a: a.update({"decoder.1.K": a["decoder.1.K"][1:]}), "wrong shape"),
        (lambda d, a: a.update({"decoder.1.K": a["decoder.1.K"] * np.nan}), "NaN"),
        (lambda d, a: a.update({"decoder.0.stiefel": a["decoder.0.stiefel"] * 1.01}), "not orthonormal"),
    ],
)
def test_contents_are_validated_even_under_a_correct_checksum(saved, tmp_path, edit, message):
    path = tmp_path / "model.safetensors"
    path.write_bytes(saved)
    with safetensors.safe_open(path, "numpy") as file:
        description = json.loads(file.metadata()["sympdash"])
    arrays = safetensors.numpy.load(saved)
    del description["sha256"]
    edit(description, arrays)
    description["sha256"] = model_file._checksum(description, arrays)
    with pytest.raises(model_file.ModelFileError, match=message):
        model_file.from_bytes(safetensors.numpy.save(arrays, {"sympdash": json.dumps(description)}))


def test_other_files_are_refused(tmp_path):
    with pytest.raises(ValueError, match="not a sympdash model"):
        model_file.from_bytes(safetensors.numpy.save({"weights": np.ones(3)}))
    with pytest.raises(ValueError, match="No such file"):
        sd.load(tmp_path / "absent.safetensors")


def test_a_failed_save_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.safetensors"
    path.write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(ValueError, match="No space left"):
        shipped_model().save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"earlier"]
