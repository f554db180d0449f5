"""npz, npy, HDF5 and MATLAB files, written by their own libraries."""

import io
import itertools
import pickle
import struct
import tracemalloc
import zipfile

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat
from scipy.sparse import eye_array

import sympdash as sd
from sympdash.files.snapshots.reading import interpret
from sympdash.files.trajectories import trajectory_bytes

STATES = np.random.default_rng(0).normal(size=(3, 7, 10))
Q, P = STATES[..., :5], STATES[..., 5:]
INTERLEAVED = np.stack([Q, P], axis=-1).reshape(STATES.shape)
TIMES = np.array([0, 0.1, 0.25, 0.3, 0.5, 0.9, 1])
MU = np.array([0.4, 0.5, 0.6])


def write_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file[name] = array


def write_mat73(path, arrays):
    """As MATLAB does: a text header, at least two axes in reverse order, and cells by reference."""

    def store(group, name, value):
        if isinstance(value, list):
            cells = [store(file.require_group("#refs#"), f"{name}{k}", v).ref for k, v in enumerate(value)]
            dataset = group.create_dataset(name, data=np.array([cells]).T, dtype=h5py.ref_dtype)
        else:
            array = np.atleast_2d(value).T
            if np.iscomplexobj(array):
                array = np.rec.fromarrays([array.real, array.imag], names="real,imag")
            dataset = group.create_dataset(name, data=array)
        dataset.attrs["MATLAB_class"] = np.bytes_("cell" if isinstance(value, list) else "double")
        return dataset

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in arrays.items():
            store(file, name, value)
    with path.open("r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


WRITERS = {
    "a.npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    "a.H5": write_hdf5,
    "v5.mat": savemat,
    "v7.mat": lambda path, arrays: savemat(path, arrays, do_compression=True),
    "v73.mat": write_mat73,
}


@pytest.fixture(params=WRITERS)
def saved(request, tmp_path):
    def save(**arrays):
        WRITERS[request.param](tmp_path / request.param, arrays)
        return tmp_path / request.param

    return save


@pytest.fixture
def npz(tmp_path):
    def save(*unnamed, **arrays):
        np.savez(tmp_path / "a.npz", *unnamed, **arrays)
        return tmp_path / "a.npz"

    return save


def check(data, states=STATES, times=TIMES, **parameters):
    np.testing.assert_array_equal(data.states, np.reshape(states, (-1, *states.shape[-2:])))
    np.testing.assert_allclose(data.times, times, rtol=1e-15)
    assert {n: v.tolist() for n, v in data.parameters.items()} == {n: list(v) for n, v in parameters.items()}


def asked(path, **layout):
    with pytest.raises(sd.AmbiguousLayout) as caught:
        sd.read_snapshots(path, **layout)
    return [question.topic for question in caught.value.questions]


def test_names_and_shapes_settle_any_order_of_axes(saved):
    for axes in itertools.permutations(range(3)):
        check(sd.read_snapshots(saved(states=STATES.transpose(axes), times=TIMES, mu=MU)), mu=MU)
        arrays = {"Q": Q.transpose(axes), "P": P.transpose(axes), "t": TIMES, "x": np.arange(5), "MU": MU}
        check(sd.read_snapshots(saved(**arrays)), mu=MU)


def test_one_trajectory_with_time_along_either_axis(saved):
    check(sd.read_snapshots(saved(states=STATES[0].T, t=TIMES, mu=0.4)), STATES[0], mu=[0.4])
    check(sd.read_snapshots(saved(q=Q[0], p=P[0], time=TIMES)), STATES[0])
    check(sd.read_snapshots(saved(q=Q[0, :, 0], p=P[0, :, 0], dt=0.5)), STATES[0, :, ::5], np.arange(7) / 2)


def test_a_whole_workspace_reads_like_its_arrays(saved):
    clutter = {"q0": Q[0, 0], "p0": P[0, 0], "T": 1.0, "K": np.eye(5), "best": np.inf, "t_end": 1.0, "j": 1j}
    check(sd.read_snapshots(saved(q=Q[0], p=P[0], t=TIMES, state0=STATES[0, 0], **clutter)), STATES[0])
    clutter |= {f"c{k}": float(k) for k in range(40)}
    check(
        sd.read_snapshots(saved(states=STATES[0], states0=Q, t=TIMES, mu=0.4, **clutter)), STATES[0], mu=[0.4]
    )


def test_an_unknown_array_needs_its_order(saved):
    path = saved(X=INTERLEAVED, t=TIMES, k=MU)
    assert asked(path) == ["order"]
    check(sd.read_snapshots(path, order="interleaved"), k=MU)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (
            {"states": np.where(STATES[1, 2, 3] == STATES, np.nan, STATES)},
            r"NaN or infinity at index \[1, 2, 3\]",
        ),
        ({"X": np.full((7, 7), np.inf)}, "NaN or infinity"),
        ({"states": STATES * 1j}, "complex"),
        ({"states": STATES[..., :9], "mu": MU}, "9 entries, which is odd"),
        ({"states": STATES[:, :1], "times": [0.0]}, "single snapshot"),
        ({"states": STATES[0, 0], "times": 0.0}, "single snapshot"),
        ({"q": Q, "p": P[:, :-1]}, "same shape"),
        ({"states": STATES, "times": TIMES[::-1], "mu": MU}, "must increase"),
        ({"states": STATES, "times": TIMES[:-1]}, "6 times, but no axis"),
        ({"states": STATES, "mu": MU[:2]}, "2 values for"),
        ({"states": STATES, "times": np.outer(MU, TIMES), "mu": MU}, "different times"),
        ({"mu": MU}, "no array of states"),
    ],
)
def test_refusals(saved, arrays, message):
    with pytest.raises(sd.InputError, match=message):
        sd.read_snapshots(saved(**{"times": TIMES} | arrays))


def test_a_broken_file_is_refused(saved):
    path = saved(states=STATES, times=TIMES)
    whole = path.read_bytes()
    for data in (whole[: len(whole) // 2], whole[:20], b"", b"states,times\n" * 100):
        path.write_bytes(data)
        with pytest.raises(sd.InputError, match="Save or copy it again"):
            sd.read_snapshots(path)


def test_states_follow_the_products_own_order_of_axes(npz):
    check(sd.read_snapshots(npz(states=STATES, times=TIMES)))
    with pytest.raises(sd.InputError, match="odd"):  # and not nine trajectories of two entries
        sd.read_snapshots(npz(states=STATES[:2, :, :9], times=TIMES))


def test_a_square_array_is_not_guessed(npz):
    path = npz(states=STATES[0, :6, :6].T, times=TIMES[:6])
    assert asked(path) == ["time_axis"]
    check(sd.read_snapshots(path, time_axis=-1), STATES[0, :6, :6], TIMES[:6])


def test_a_bare_array_gets_every_question_at_once(tmp_path):
    np.save(path := tmp_path / "a.npy", INTERLEAVED[0].T.astype(">f8"))
    with pytest.raises(
        sd.AmbiguousLayout, match=r"(?s)dt=NUMBER.*time_axis=1 \(7 times.*order='stacked'"
    ) as caught:
        sd.read_snapshots(path)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    check(sd.read_snapshots(path, dt=2, time_axis=1, order="interleaved"), STATES[0], 2 * np.arange(7))
    data = sd.read_snapshots(path, times=TIMES, order="interleaved", parameters={"k": 2})
    check(data, STATES[0], k=[2])
    assert sd.read_snapshots(data.file, **data.layout).digest == data.digest


def test_a_rising_first_column_is_offered_as_the_times(tmp_path):
    for table in (np.c_[TIMES, STATES[0]], np.c_[TIMES, STATES[0]].T):
        np.save(path := tmp_path / "a.npy", table)
        assert asked(path) == ["times", "order"]
        check(sd.read_snapshots(path, times="first", order="stacked"), STATES[0])


def test_unnamed_arrays_are_asked_about(npz):
    path = npz(Q[0], P[0], TIMES)
    assert asked(path)[:2] == ["states", "times"]
    check(sd.read_snapshots(path, q="arr_0", p="arr_1", times="arr_2"), STATES[0])


def test_fields_on_a_grid_are_not_taken_for_trajectories(npz):
    q, p = Q.transpose(1, 0, 2), P.transpose(1, 0, 2)
    path = npz(q=q, p=p, t=TIMES, masses=np.ones(5))
    assert asked(path) == ["trajectory_axis"]
    check(sd.read_snapshots(path, one_trajectory=True), np.c_[q.reshape(7, -1), p.reshape(7, -1)])
    check(sd.read_snapshots(path, trajectory_axis=1))


def test_runs_of_one_degree_of_freedom(npz):
    check(sd.read_snapshots(npz(q=Q[..., 0], p=P[..., 0], t=TIMES, mu=MU)), STATES[..., ::5], mu=MU)
    assert asked(npz(q=Q[..., 0], p=P[..., 0], t=TIMES, length=MU)) == ["trajectory_axis"]


def test_parameters_of_several_kinds(npz):
    path = npz(states=STATES, t=np.tile(TIMES, (3, 1)), params=np.c_[MU, 2 * MU], **{"lambda": MU}, N=5)
    check(sd.read_snapshots(path), params1=MU, params2=2 * MU, lambda_=MU)
    check(sd.read_snapshots(path, parameters=["lambda"]), lambda_=MU)


def test_vectors_and_records_are_columns(npz, tmp_path):
    columns = {"t": TIMES, "q1": Q[0, :, 0], "p1": P[0, :, 0], "q2": Q[0, :, 1], "p2": P[0, :, 1]}
    np.save(tmp_path / "a.npy", np.rec.fromarrays(list(columns.values()), names=list(columns)))
    for path in (npz(**columns), tmp_path / "a.npy"):
        check(sd.read_snapshots(path), STATES[0][:, [0, 1, 5, 6]])


def test_a_group_for_each_run_or_each_time(tmp_path):
    with h5py.File(path := tmp_path / "a.hdf5", "w") as file:
        for index, number in enumerate([2, 9, 10]):
            group = file.create_group(f"run{number}")
            group.update({"q": Q[index].T, "p": P[index].T, "t": TIMES})
            group.attrs.update({"mu": MU[index], "solver": "midpoint"})
    check(sd.read_snapshots(path), mu=MU)
    for number, message in [(2, "2 values for 3 trajectories"), (9, "run10/mu is missing from the other")]:
        with h5py.File(path, "a") as file:
            del file[f"run{number}"].attrs["mu"]
        with pytest.raises(sd.InputError, match=message):
            sd.read_snapshots(path)
    steps = {
        f"step_{k}/{n}": v[k] for k in range(7) for n, v in {"q": Q[0], "p": P[0], "time": TIMES}.items()
    }
    write_hdf5(path, steps)
    check(sd.read_snapshots(path), STATES[0])


def test_rival_groups_keep_their_own_parameters(tmp_path):
    arrays = {"train/states": STATES, "train/mu": MU, "test/states": STATES[:1], "test/mu": [1.0], "t": TIMES}
    write_hdf5(path := tmp_path / "a.h5", arrays)
    assert asked(path) == ["states"]
    check(sd.read_snapshots(path, states="train/states"), mu=MU)


def test_matlab_structs_and_cells(tmp_path):
    path, cells = tmp_path / "a.mat", np.empty(3, object)
    runs = [(q.T, p.T, TIMES, mu, "text") for q, p, mu in zip(Q, P, MU, strict=True)]
    savemat(path, {"runs": np.array(runs, [(n, object) for n in ("q", "p", "t", "mu", "note")])})
    check(sd.read_snapshots(path), mu=MU)
    savemat(path, {"result": {"states": STATES[0], "t": TIMES}}, do_compression=True)
    check(sd.read_snapshots(path), STATES[0])
    cells[:] = list(STATES)
    savemat(path, {"states": cells, "t": TIMES})
    check(sd.read_snapshots(path))
    write_mat73(path, {"states": list(STATES), "t": TIMES})
    check(sd.read_snapshots(path))
    cells[1] = STATES[1, :-1]
    savemat(path, {"states": cells, "t": TIMES})
    with pytest.raises(
        sd.InputError, match=r"ragged: states/1 has shape \(7, 10\) and states/2 has \(6, 10\)"
    ):
        sd.read_snapshots(path)
    savemat(path, {"states": STATES.T, "t": TIMES})
    assert asked(path) == ["trajectory_axis"]


def test_bodies_are_not_taken_for_trajectories(saved, tmp_path):
    q, p = STATES[:2, :, :3], STATES[:2, :, 3:6]
    together = np.concatenate([*q, *p], axis=-1)
    path = saved(q=q, p=p, t=TIMES, masses=[1.0, 5.0])
    assert asked(path) == ["trajectory_axis"]
    check(sd.read_snapshots(path, one_trajectory=True), together)
    path = saved(states=STATES[:2, :, :6].swapaxes(0, 1), t=TIMES, masses=[1.0, 5.0])
    assert asked(path) == ["trajectory_axis"]
    check(sd.read_snapshots(path, one_trajectory=True, order="by_node"), together)
    groups = {f"star{k}/{name}": half[k] for k in range(2) for name, half in {"q": q, "p": p}.items()}
    write_hdf5(path := tmp_path / "groups.h5", groups | {"t": TIMES})
    assert asked(path) == ["trajectory_axis"]
    check(sd.read_snapshots(path, one_trajectory=True), together)


def test_an_array_that_may_be_column_major_is_asked_about(tmp_path):
    states = STATES[:2]
    write_hdf5(hdf5 := tmp_path / "a.jld2", {"states": states.T, "t": TIMES})
    np.savez(npz := tmp_path / "a.npz", states=states.T, t=TIMES)
    for path in (hdf5, npz):
        assert asked(path) == ["trajectory_axis"]
        check(sd.read_snapshots(path, trajectory_axis=2), states)
    write_hdf5(hdf5, {"states": STATES, "t": TIMES})  # The other way, a state would have three entries.
    check(sd.read_snapshots(hdf5))


def test_a_sweep_of_two_parameters(npz):
    states = np.stack([STATES, 2 * STATES])
    path = npz(states=states, t=TIMES, k=[1, 2], mu=MU)
    assert asked(path)[0] == "trajectory_axis"
    check(sd.read_snapshots(path, trajectory_axis=(0, 1)), states, k=[1, 1, 1, 2, 2, 2], mu=[*MU, *MU])


def test_runs_one_after_another_in_one_matrix(npz):
    check(sd.read_snapshots(npz(states=STATES.reshape(-1, 10), t=np.tile(TIMES, 3), mu=MU)), mu=MU)


def test_the_parameters_of_one_trajectory_count_no_axis(npz):
    path = npz(q=Q[0, :, :2], p=P[0, :, :2], t=TIMES, params=[3, 4])
    assert asked(path) == ["trajectory_axis"]
    check(sd.read_snapshots(path, one_trajectory=True), STATES[0][:, [0, 1, 5, 6]], params1=[3], params2=[4])


def test_a_field_keeps_its_shape(npz):
    field, x = np.random.default_rng(0).normal(size=(7, 2, 4, 5)), np.linspace(0, 1, 5)
    for arrays in ({"q": field[:, 0], "p": field[:, 1]}, {"states": field}):
        data = sd.read_snapshots(npz(t=TIMES, x=x, **arrays), one_trajectory=True, order="stacked")
        check(data, field.reshape(7, -1))
        assert [axis.tolist() for axis in data.grid] == [[0, 1, 2, 3], x.tolist()]


def test_netcdf_axes_go_by_their_names_and_packed_numbers_are_unpacked(tmp_path):
    packed = np.random.default_rng(0).integers(-999, 999, (2, 7, 7, 7)).astype("i2")
    with h5py.File(path := tmp_path / "a.nc", "w") as file:
        for name in ("mu", "time", "x"):
            file.create_dataset(name, data=TIMES + len(name)).make_scale(name)
        for name, values, axes in [("q", packed[0], "x time mu"), ("p", packed[1].T, "mu time x")]:
            dataset = file.create_dataset(name, data=values)
            dataset.attrs.update(scale_factor=[0.25], add_offset=[3.0], _FillValue=np.int16([-32768]))
            for axis, label in zip(dataset.dims, axes.split(), strict=True):
                axis.attach_scale(file[label])
    data = sd.read_snapshots(path)
    check(data, np.concatenate([packed[0].T, packed[1].T], axis=-1) / 4 + 3, TIMES + 4, mu=TIMES + 2)
    assert data.grid[0].tolist() == (TIMES + 1).tolist()
    with h5py.File(path, "a") as file:
        file["q"][1, 2, 3] = -32768
    with pytest.raises(sd.InputError, match=r"q holds NaN or infinity at index \[1, 2, 3\]"):
        sd.read_snapshots(path)


@pytest.mark.parametrize(("time", "times"), [(TIMES, TIMES), (0.5, np.arange(7) / 2)])
def test_h5md(tmp_path, time, times):
    q, p = Q.swapaxes(0, 1), P.swapaxes(0, 1)
    elements = {
        "position/value": q,
        "momentum/value": p,
        "position/time": time,
        "momentum/time": time,
        "mass": MU,
    }
    write_hdf5(
        path := tmp_path / "a.h5md",
        {"h5md/version": 1} | {f"particles/all/{n}": v for n, v in elements.items()},
    )
    check(sd.read_snapshots(path), np.c_[q.reshape(7, -1), p.reshape(7, -1)], times)


def test_two_time_steps_are_asked_about(npz):
    assert asked(npz(states=STATES, mu=MU, **{"solver/dt": 0.01, "output/dt": 0.1}))[0] == "times"


def test_julia_stores_lists_and_wrappers_by_reference(tmp_path):
    wrapper = [("parent", h5py.ref_dtype), ("offsets", "i8")]
    with h5py.File(path := tmp_path / "a.jld2", "w") as file:
        file["t"] = np.array((file.create_dataset("#/t", data=TIMES).ref, -1), wrapper)
        for name, entry in {"p2s": 6, "q2s": 1, "q1s": 0, "p1s": 5}.items():
            cells = [file.create_dataset(f"#/{name}{k}", data=STATES[k, :, entry]).ref for k in range(3)]
            file.create_dataset(name, data=cells, dtype=h5py.ref_dtype)
    check(sd.read_snapshots(path, q="q1s,q2s", p="p1s,p2s"), STATES[..., [0, 1, 5, 6]])


def test_matlab_text_objects_and_sparse_matrices_are_left_out(tmp_path):
    write_mat73(path := tmp_path / "a.mat", {"states": STATES[0], "t": TIMES, "label": np.uint32(7)})
    with h5py.File(path, "a") as file:
        file["label"].attrs["MATLAB_class"] = np.bytes_("string")
        file["K/data"], file["K/ir"] = [2.0], [0]
        file["K"].attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=1)
    check(data := sd.read_snapshots(path), STATES[0])
    assert data.notes[-1] == "Left out: K, label."

    savemat(path, {"states": STATES[0], "t": TIMES, "K": eye_array(1), "k": np.uint32(7)})
    whole = path.read_bytes()
    words = b"".join(struct.pack("<II8s", 1, len(word), word) for word in (b"label", b"MCOS", b"string"))
    # The last variable, of 56 bytes, becomes the contents of an object: class 17.
    body = struct.pack("<4I", 6, 8, 17, 0) + words + whole[-56:]
    path.write_bytes(whole[:-56] + struct.pack("<II", 14, len(body)) + body)
    check(data := sd.read_snapshots(path), STATES[0])
    assert data.notes[-1].startswith("Left out: K, ")


def test_a_pickled_array_is_never_loaded(npz, tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.save(tmp_path / "a.npy", np.array([Marker()]))
    for path in (tmp_path / "a.npy", npz(states=np.array([Marker()]), times=TIMES)):
        with pytest.raises(sd.InputError, match="pickled"):
            sd.read_snapshots(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("kind", ["link", "storage", "virtual"])
def test_hdf5_opens_no_other_file(tmp_path, kind):
    write_hdf5(other := tmp_path / "other.h5", {"states": STATES})
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["times"] = TIMES
        if kind == "link":
            file["deep/down"] = h5py.ExternalLink(str(other), "/")
            file["states"] = h5py.SoftLink("/deep/down/states")
        elif kind == "storage":
            file.create_dataset("states", (7, 10), "u1", external=[(str(other), 0, 70)])
        else:
            layout = h5py.VirtualLayout(STATES.shape, float)
            layout[:] = h5py.VirtualSource(str(other), "states", STATES.shape)
            file.create_virtual_dataset("states", layout)
    with pytest.raises(sd.InputError, match="no other file is opened"):
        sd.read_snapshots(path)


def test_size_is_judged_before_unpacking(tmp_path):
    zeros = np.zeros((1000, 2000))
    np.savez_compressed(tmp_path / "packed.npz", states=zeros)
    np.savez_compressed(tmp_path / "narrow.npz", states=zeros[:400].astype("u1"))
    savemat(tmp_path / "struct.mat", {"result": {"states": zeros}}, do_compression=True)
    with h5py.File(tmp_path / "unwritten.h5", "w") as file:
        file.create_dataset("states", (10**6, 10**6), float, chunks=(10, 10))
    with zipfile.ZipFile(tmp_path / "header.npz", "w") as archive, archive.open("states.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        )
    np.save(tmp_path / "large.npy", zeros)
    for path in tmp_path.iterdir():
        for traced in (False, True):  # The first pass imports the reader.
            if traced:
                tracemalloc.start()
            with pytest.raises(sd.InputError, match="the limit is 1,000,000 bytes"):
                sd.read_snapshots(path, max_bytes=10**6)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < zeros.nbytes / 4, path.name


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"axis": 0}, "Unknown layout option"),
        ({"q": "states"}, "together"),
        ({"dt": 1, "times": "t"}, "not both"),
        ({"dt": -1}, "dt must be"),
        ({"states": "X"}, r"no array 'X'. It has: states \(3, 7, 10\)"),
        ({"time_axis": 3}, "from 0 to 2"),
        ({"trajectory_axis": 1}, "both time and"),
        ({"parameters": 3}, "parameters must be"),
    ],
)
def test_bad_options(npz, layout, message):
    with pytest.raises(sd.InputError, match=message):
        sd.read_snapshots(npz(states=STATES, times=TIMES), **layout)


def test_what_is_no_snapshot_file(tmp_path):
    (tmp_path / "a.xlsx").write_text("x")
    for path, message in [("a.xlsx", r"\.npz, \.npy"), ("b.npz", "No such file"), (".", "directory")]:
        with pytest.raises(sd.InputError, match=message):
            sd.read_snapshots(tmp_path / path)


@pytest.mark.parametrize("format", ["npz", "csv"])
@given(
    st.tuples(st.integers(1, 4), st.integers(2, 4), st.sampled_from([2, 4])),
    st.lists(
        st.sampled_from(["mu", "Mu", "k", "k1", "t", "x", "q1", "states", "file", "dt", "id", "run1", "pr"]),
        unique=True,
    ),
    st.booleans(),
)
def test_an_export_reads_back_exactly(format, shape, names, repeated):
    random = np.random.default_rng(0)
    parameters = {name: np.ones(shape[0]) if repeated else random.normal(size=shape[0]) for name in names}
    data = sd.Snapshots(random.normal(size=shape), TIMES[: shape[1]], parameters)
    reading = interpret(io.BytesIO(trajectory_bytes(data, format)), f"a.{format}", {})
    assert (reading.problem, reading.open_questions) == (None, ())
    assert reading.snapshots.digest == data.digest


def test_a_reduced_trajectory_is_written_with_its_latent_states(tmp_path):
    run = sd.reduce(sd.snapshots(sd.LinearWave(nodes=8), count=2), "psd", dim=4).solve(mu=0.5)
    for name in ("a.npz", "a.CSV"):
        sd.save_trajectories(tmp_path / name, run)
        check(sd.read_snapshots(tmp_path / name), run.states, run.times, mu=[0.5])
    np.testing.assert_array_equal(np.load(tmp_path / "a.npz")["latent"], run.latent)
    with pytest.raises(sd.InputError, match=r"\.npz or \.csv"):
        sd.save_trajectories(tmp_path / "a.txt", run)
