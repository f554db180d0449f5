import csv
import io
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sympdash.files.tables import csv_text


def cells(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("label", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r\n=1", "  =1"])
def test_text_that_looks_like_a_formula_stays_text(label):
    assert cells(csv_text([{label: label}])) == [["'" + label], ["'" + label]]


def test_numbers_stay_numbers_with_every_digit():
    row = {"a": -0.1 - 0.2, "b": np.float64(-1e-300), "c": np.int64(-3), "d": math.inf, "e": None}
    assert csv_text([row]).splitlines()[1] == '-0.30000000000000004,-1e-300,-3,inf,""'


def test_columns_are_those_of_all_rows_unless_given():
    rows = [{"a": 1}, {"b": 2, "a": 3}]
    assert cells(csv_text(rows)) == [["a", "b"], ["1", ""], ["3", "2"]]
    assert cells(csv_text(rows, ["b"])) == [["b"], [""], ["2"]]


@given(st.text())
def test_any_label_is_one_cell(label):
    assert cells(csv_text([{"label": label, "n": 1}]))[1] in ([label, "1"], ["'" + label, "1"])
