"""CSV files as programs, spreadsheets and people write them."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sympdash as sd
from sympdash.files.snapshots.reading import interpret
from sympdash.files.trajectories import trajectory_bytes

HEADER = "t,q1,q2,p1,p2\n"
BODY = "0,1.5,-2,1250.5,0.004\n0.1,0.25,6,7,8\n0.35,9,10,-1.125,12\n"
CLEAN = HEADER + BODY
TIMES = [0, 0.1, 0.35]
STATES = [[1.5, -2, 1250.5, 0.004], [0.25, 6, 7, 8], [9, 10, -1.125, 12]]
ROWS = [line.split(",") for line in CLEAN.splitlines()]


def table(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def read_text(text, **layout):
        (tmp_path / "a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return sd.read_snapshots(tmp_path / "a.csv", **layout)

    return read_text


SAME = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": table(ROWS, "\t"),
    "pipes": table(ROWS, " | "),
    "aligned": "# " + table(ROWS, "    "),
    "spaces after commas": table(ROWS, ", "),
    "semicolons": "sep=;\n" + table(ROWS, ";"),
    "decimal commas": table(ROWS, ";").replace(".", ",").replace("1250", "1.250"),
    "quoted decimal commas": table([[f'"{cell.replace(".", ",")}"' for cell in row] for row in ROWS]),
    "thousands": CLEAN.replace("1250.5", '"1,250.5"'),
    "other numerals": CLEAN.replace("-2", "−2").replace("0.004", "4.0D-03"),
    "upper case": CLEAN.upper(),
    "units": "Time (s),q[1],q[2],P_1 [kg m/s],P_2 [kg m/s]\n" + BODY,
    "a row of units": HEADER + "s,m,m,N s,N s\n" + BODY,
    "components": "t,qx,qy,px,py\n" + BODY,
    "coordinates": "time_s,x,y,px,py\n" + BODY,
    "angles": "t/s,theta1,theta2,p1,p2\n" + BODY,
    "a title of numbers": "Run,3,2026,10\n" + CLEAN + "a note, with commas\n",
    "title": "Chain of two, run 7,,,,\nSaved,2026\n,,,,\n" + CLEAN,
    "gaps and notes": HEADER + "\n,,,,\n" + BODY.replace("\n", "\n\n# 1,2,3,4,5\n", 1) + "End of data\n",
    "header repeated": HEADER + BODY.replace("\n", "\n" + HEADER, 1),
    "totals": CLEAN + "Total,1,2,3,4\n",
    "a note of two lines": "note," + HEADER + '"one\ntwo",' + BODY.replace("\n", "\nok,", 2),
    "margins": table([["", *row, ""] for row in ROWS]),
    "index": table([[k - 1 if k else "", *row] for k, row in enumerate(ROWS)]),
    "other columns": table([[*row, f"n{k}" if k else "note", k**2 or "E"] for k, row in enumerate(ROWS)]),
    "shuffled columns": table([[row[k] for k in (4, 2, 0, 1, 3)] for row in ROWS]),
    "transposed": table(zip(*ROWS, strict=True)),
    "transposed with a title": "My run\n\n" + table(zip(*ROWS, strict=True), ";").replace(".", ","),
    "units between spaces": "# t (s) q1 [m] q2 [m] p1 (kg m/s) p2 (kg m/s)\n" + BODY.replace(",", " "),
    "commas in the header alone": "# t, q1, q2, p1, p2\n" + BODY.replace(",", " "),
    "names with spaces": "t  q 1  q 2  p 1  p 2\n" + BODY.replace(",", " "),
    "two text columns of one name": table([*row, *["m" if k else "unit"] * 2] for k, row in enumerate(ROWS)),
    "derivatives": table([*row, *([k, -k] if k else ["q1_dot", "p1_dot"])] for k, row in enumerate(ROWS)),
    "times in the header": "% Nodes,2\n% X,"
    + table([[f"{half} (m) @ t={t}" for t in TIMES for half in "qp"]])
    + table([n, *(state[k + n] for state in STATES for k in (0, 2))] for n in (0, 1)),
    "x and p": CLEAN.replace("q", "x"),
    "a row for each node": "t,node,q,p\n"
    + table([t, n, state[n], state[2 + n]] for n in (1, 0) for t, state in zip(TIMES, STATES, strict=True)),
}


@pytest.mark.parametrize("name", SAME)
def test_reads_like_the_clean_file(read, name):
    data = read(SAME[name])
    assert (data.states.tolist(), data.times.tolist(), data.parameters) == ([STATES], TIMES, {})


def test_columns_are_ordered_by_number_not_by_spelling(read):
    names = sorted(f"{half}{k}" for half in "qp" for k in range(1, 12))
    values = [int(name[1:]) + 11 * (name[0] == "p") for name in names]
    assert read(table([["t", *names], [0, *values], [1, *values]])).states[0, 0].tolist() == list(
        range(1, 23)
    )


@pytest.mark.parametrize(
    "text",
    [
        "run,t,k,q,p\na,0,2,1,2\na,1,2,3,4\nb,0,5,5,6\nb,1,5,7,8",
        "run,t,k,q,p\n7,0,2,1,2\n3,0,5,5,6\n7,1,2,3,4\n3,1,5,7,8",
        "t,k,q,p\n0,2,1,2\n1,2,3,4\n0,5,5,6\n1,5,7,8",
        "t,0,1,0,1\nk,2,2,5,5\nq,1,3,5,7\np,2,4,6,8",
    ],
)
def test_several_trajectories_with_their_parameters(read, text):
    data = read(text)
    assert data.states.tolist() == [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]
    assert (data.times.tolist(), list(data.parameters), data.parameters["k"].tolist()) == (
        [0, 1],
        ["k"],
        [2, 5],
    )


@pytest.mark.parametrize(
    ("text", "layout", "offer"),
    [
        (BODY, {"times": "first", "order": "stacked"}, "times='first'"),
        ("Zeit,a,b,c,d\n" + BODY, {"times": "Zeit", "states": "table", "order": "stacked"}, "dt=NUMBER"),
        ("Zeit,q1,q2,p1,p2\n" + BODY, {"times": "Zeit"}, "times='Zeit'"),
        ("t,0,1,2,3\n" + BODY, {"order": "stacked"}, "order='stacked'"),
        ("t,x1,x2,x3,x4\n" + BODY, {"order": "stacked"}, "order='interleaved'"),
        ("t,u1,u2,v1,v2\n" + BODY, {"q": "u", "p": "v"}, "q='u', p='v'"),
        ("q1,q2,p1,p2\n" + table(STATES), {"times": TIMES}, "dt=NUMBER"),
        ("0,1,2,3\n" + table(STATES), {"header": True, "times": TIMES, "order": "stacked"}, "header=True"),
        (
            table([["", 0, 1, 2, 3], *([k, *state] for k, state in enumerate(STATES))]),
            {"header": True, "times": TIMES, "order": "stacked"},
            "header=True",
        ),
    ],
)
def test_an_open_layout_is_asked_about(read, text, layout, offer):
    with pytest.raises(sd.AmbiguousLayout, match=offer):
        read(text)
    data = read(text, **layout)
    assert (data.states.tolist(), data.times.tolist()) == ([STATES], TIMES)


@given(
    st.permutations(range(6)), st.sampled_from(["r theta phi", "z y x", "q_wrist q_elbow q_arm", "y2 x2 x1"])
)
def test_named_columns_keep_their_order_and_their_partners(order, positions):
    names = [*positions.split(), *(f"p_{name.removeprefix('q_')}" for name in positions.split())]
    text = table([["t", *(names[k] for k in order)], [0, *order], [1, *(k + 10 for k in order)]])
    reading = interpret(io.BytesIO(text.encode()), "a.csv", {})
    q = [k for k in order if k < 3]
    assert not reading.open_questions
    assert reading.snapshots.states[0, 0].tolist() == q + [k + 3 for k in q]


@pytest.mark.parametrize(
    ("header", "offer", "q", "p"),
    [
        ("t,q_num,p_num,q_exact,p_exact", "q='q_num', p='p_num'", "q_num,q_exact", "p_num,p_exact"),
        ("t,q1,p1,q_cm,p_cm", "q='q1', p='p1'", "q1,q_cm", "p1,p_cm"),
        ("t,r,p_r,th,p_theta", "q='r', p='p_r'", "r, th", "p*"),
        ("t,x,vx,y,vy", "q='x,y', p='vx,vy'", "x,y", "v"),
    ],
)
def test_columns_are_merged_only_at_the_users_word(read, header, offer, q, p):
    text = header + "\n" + BODY
    with pytest.raises(sd.AmbiguousLayout, match=offer):
        read(text)
    assert read(text, q=q, p=p).states[0, 0].tolist() == [1.5, 1250.5, -2, 0.004]


def test_the_users_names_win_over_the_files(read):
    data = read(CLEAN, q="p2", p="q1")
    assert (data.states[0, 0].tolist(), data.notes[-1]) == ([0.004, 1.5], "Left out: q2, p1.")
    assert read(
        table([*row, 7 * k] for k, row in enumerate(ROWS[1:])), times="0", q="1..2", p="3,4"
    ).states.tolist() == [STATES]
    with pytest.raises(sd.InputError, match=r"no array 'w'\. It has: t"):
        read(CLEAN, q="q1", p="w")


def test_a_constant_column_may_be_a_conserved_momentum(read):
    text = "t,a,b,c,d\n0,1,2,5,7\n1,3,4,5,7\n"
    with pytest.raises(sd.AmbiguousLayout, match=r"parameters=\['c', 'd'\].*parameters=\[\]"):
        read(text, states="table")
    assert read(text, states="table", order="stacked", parameters=[]).states[0, 1].tolist() == [3, 4, 5, 7]
    assert list(read(text, states="table", parameters=["c", "d"]).parameters) == ["c", "d"]
    assert read(text.replace("a,b,c,d", "x,y,px,py")).states[0, 1].tolist() == [3, 4, 5, 7]


BODIES = np.random.default_rng(0).normal(size=(2, 3, 4, 4))
"""Runs, times, bodies, and x, y, px, py."""


def long_table(label, values, by_time, runs=1):
    places = sorted(np.ndindex(runs, 3, 4), key=None if by_time else lambda at: (at[0], at[2]))
    rows = ([0.4 + r, TIMES[k], values[n], *BODIES[r, k, n]] for r, k, n in places)
    return f"mu,t,{label},x,y,px,py\n" + table(rows)


@pytest.mark.parametrize("by_time", [True, False])
def test_rows_that_share_a_time(read, by_time):
    together = np.concatenate([BODIES[..., :2].reshape(2, 3, 8), BODIES[..., 2:].reshape(2, 3, 8)], axis=-1)
    data = read(long_table("particle", range(4), by_time, runs=2))
    assert (data.states.tolist(), data.parameters["mu"].tolist()) == (together.tolist(), [0.4, 1.4])
    apart = BODIES[0].swapaxes(0, 1).tolist()
    assert read(long_table("particle", range(4), by_time), trajectory_axis=1).states.tolist() == apart
    assert read(long_table("run", "dcba", by_time)).states.tolist() == apart
    assert (
        read(long_table("run", "dcba", by_time), one_trajectory=True).states.tolist() == together[:1].tolist()
    )
    for label, values in [("id", range(1, 5)), ("planet", "VEMJ"), ("mass", [4.5, 1.5, 2.5, 3.5])]:
        text = long_table(label, values, by_time)
        with pytest.raises(sd.AmbiguousLayout, match=f"4 trajectories by {label}.*one trajectory"):
            read(text)
        assert read(text, trajectory_axis=1).states.tolist() == apart
        assert read(text, one_trajectory=True).states.tolist() == together[:1].tolist()


def test_a_note_is_no_label(read):
    data = read("run,t,q,p,note\n0,0,1,2,first\n0,1,3,4,ok\n1,0,5,6,ok\n1,1,7,8,first\n")
    assert data.states.tolist() == [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]


def test_a_sweep_in_the_header_with_a_row_for_each_node(read):
    names = "  ".join(f"{u} (1) @ t={t}, c={c}" for c in (3, 5) for t in TIMES for u in ("u", "ut"))
    values = BODIES[..., :2].transpose(2, 0, 1, 3).reshape(4, -1)
    data = read(f"% X  {names}\n" + table(np.c_[[0, 0.5, 2, 3], values], " "), q="u", p="ut")
    assert data.states.tolist() == np.concatenate([BODIES[..., 0], BODIES[..., 1]], axis=-1).tolist()
    assert (data.parameters["c"].tolist(), data.grid[0].tolist()) == ([3, 5], [0, 0.5, 2, 3])


@pytest.mark.parametrize("shape", [(30_000, 4), (3, 400)])
@pytest.mark.parametrize("commas", [False, True])
def test_long_and_wide_tables_are_read_to_the_last_bit(read, shape, commas):
    random = np.random.default_rng(0)
    states = random.normal(size=shape) * 10.0 ** random.integers(-20, 20, shape)
    text = trajectory_bytes(sd.Snapshots(states, np.arange(shape[0])), "csv")
    np.testing.assert_array_equal(
        read(text.replace(b",", b";").replace(b".", b",") if commas else text).states[0], states
    )


def test_a_comma_that_could_group_thousands_is_asked_about(read):
    text = "t;q;p\n0;1,250;2\n1;3;4,000\n"
    with pytest.raises(sd.AmbiguousLayout, match=r"1,250 on line 2\? Give decimal='.' \(it is 1250\)"):
        read(text)
    assert read(text, decimal=",").states.ravel().tolist() == [1.25, 2, 3, 4]
    assert read(text, decimal=".").states.ravel().tolist() == [1250, 2, 3, 4000]
    assert read("t;q;p\n0;1.250;2,5\n1;3.000;4\n").states.ravel().tolist() == [1250, 2.5, 3000, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(",6,", ",NaN,"), "q2 holds NaN or infinity on line 3"),
        (CLEAN.replace(",6,", ",,"), "Line 3 has no value for q2"),
        (CLEAN.replace(",6,", ",six,"), "Line 3 has 'six' for q2"),
        (CLEAN.replace(",6,", ",6+2i,"), "complex"),
        (CLEAN.replace(",7,8", ",7"), "Line 3 .* ragged"),
        (CLEAN.replace(",7,8", ",7,8,9"), "ragged: line 3 has 6 cells"),
        (HEADER + "-1,NA,NA,NA,NA\n" + BODY, "Line 2 has 'NA'"),
        (CLEAN.replace("\n0,", "\n#DIV/0!,"), "Line 2 has '#DIV/0!' for t"),
        ("t,k,q,p\n0,2,1,2\n1,,3,4\n2,2,5,6\n", "Line 3 has no value for k"),
        (table(ROWS, ";").replace("0.25", "0,25"), "Line 3 has 0,25 for q1, but the decimal mark"),
        (table(row[:4] for row in ROWS), "q2 is the odd one out"),
        (table(row[:3] for row in ROWS), "q alone"),
        ("t,x1,x2,x3\n0,1,2,3\n1,4,5,6\n", "3 entries, which is odd"),
        (CLEAN.replace("q2", "Q1"), "two columns for Q1"),
        (table(ROWS[:2]), "single snapshot"),
        (HEADER, "no row of two or more numbers"),
        (table([*ROWS, ROWS[-1]]), "does not increase on line 5"),
        (table([ROWS[0], *ROWS[:0:-1]]), "does not increase on line 3"),
        (CLEAN + table(ROWS[1:3]), "ragged: the first trajectory has 3 rows, .* line 5 has 2"),
        ("mu,t,q,p\n1,0,1,2\n1,1,3,4\n2,0,5,6\n2,2,7,8", "different times"),
        ("t,node,q,p\n0,0,1,2\n0,1,3,4\n1,0,5,6", "ragged: the first node has 2 rows"),
        (
            "mu,t,node,q,p\n" + table([m, t, n, t, n] for m in (1, 2) for t in (0, 1) for n in range(m + 1)),
            "ragged",
        ),
        (CLEAN.replace("0.25", '"2,5"'), "Line 3 has 2,5 for q1"),
        (CLEAN.encode("utf-16"), "Save it as CSV UTF-8"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(sd.InputError, match=message):
        read(text)


def test_a_table_is_judged_by_its_numbers_before_they_are_read(read):
    with pytest.raises(sd.InputError, match="Unpacked"):
        read("t,q,p\n" + "0,0,0\n" * 1000, max_bytes=10_000)


def test_what_is_left_out_is_said(read):
    assert read(SAME["other columns"]).notes[-1] == "Left out: note, E."
    assert "Lines that are left out: 5." in read(SAME["totals"]).notes


@given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.sampled_from([*',;"\n\t #.-q0\0', ""])), max_size=6))
def test_a_mangled_file_is_read_or_explained(edits):
    characters = [*CLEAN, ""]
    for index, replacement in edits:
        characters[index] = replacement
    reading = interpret(io.BytesIO("".join(characters).encode()), "a.csv", {})
    assert reading.problem or np.isfinite(reading.snapshots.states).all()
