"""CSV files as programs, spreadsheets and people write them."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sympdash as sd
from sympdash.files.snapshots.reading import interpret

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


def test_a_comma_that_could_group_thousands_is_asked_about(read):
    text = "t;q;p\n0;1,250;2\n1;3;4,000\n"
    with pytest.raises(sd.AmbiguousLayout, match=r"1,250 on line 2\? Give decimal='.' \(it is 1250\)"):
        read(text)
    assert read(text, decimal=",").states.ravel().tolist() == [1.25, 2, 3, 4]
    assert read(text, decimal=".").states.ravel().tolist() == [1250, 2, 3, 4000]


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
        ("t,node,q,p\n0,0,1,2\n0,1,3,4\n1,0,5,6", "ragged: it has 3 rows"),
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


@given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.sampled_from([*',;"\n\t #.-q0\0', ""])), max_size=6))
def test_a_mangled_file_is_read_or_explained(edits):
    characters = [*CLEAN, ""]
    for index, replacement in edits:
        characters[index] = replacement
    reading = interpret(io.BytesIO("".join(characters).encode()), "a.csv", {})
    assert reading.problem or np.isfinite(reading.snapshots.states).all()
