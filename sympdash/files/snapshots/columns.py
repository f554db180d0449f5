"""From a table with named columns to arrays of shape (trajectories, times, entries)."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from sympdash.engine.errors import InputError
from sympdash.files.snapshots.contents import Contents
from sympdash.files.snapshots.layout import Choice, Interview
from sympdash.files.snapshots.names import Role, family, natural_order, role
from sympdash.files.snapshots.selection import EVEN_STEPS, MOST_CHOICES, ask_times
from sympdash.files.snapshots.table import Table

TABLE = "table"
"""The name of all the numbers together, less the times and the parameters."""


def table_of_vectors(contents: Contents) -> Table | None:
    """Vectors q1, q2, p1, p2, ... of one length are columns, in whatever kind of file."""
    numbered = [name for name in contents.arrays if family(name)[1] and role(family(name)[0]) is Role.Q]
    if any(
        role(name) in (Role.Q, Role.STATES) or a.squeeze().ndim > 1 for name, a in contents.arrays.items()
    ):
        return None  # Here q0 is an initial value.
    if not numbered or (first := contents.arrays[numbered[0]].squeeze()).ndim != 1:
        return None
    vectors = {name: a.squeeze() for name, a in contents.arrays.items() if a.dtype.kind in "fiu"}
    columns = {
        name: np.broadcast_to(v, first.shape) for name, v in vectors.items() if v.shape in ((), first.shape)
    }
    return Table(list(columns), np.column_stack(list(columns.values())).astype(float)) if columns else None


class Columns:
    def __init__(self, table: Table, interview: Interview) -> None:
        self._table, self._interview, layout = table, interview, interview.layout
        self._roles = {k: role(name) for k, name in enumerate(table.names) if self._is_used(k)}
        times = layout.get("times") if self._with_role(Role.TIMES) else self._ask_for_times()
        for k in self._roles:
            if table.names[k] == times:
                self._roles[k] = Role.TIMES
            elif table.names[k] in layout.get("parameters", ()):
                self._roles[k] = Role.PARAMETER
        self._families: dict[str, dict[str, int]] = defaultdict(dict)
        for k, kind in self._roles.items():
            if kind in (None, Role.Q, Role.P, Role.NODE) and k not in table.wordy:
                self._enlist(k)
        axes = list(self._families.get("p", ()))
        if axes and "q" not in self._families and all(list(self._families.get(a, ())) == [""] for a in axes):
            self._families["q"] = {axis: self._families.pop(axis)[""] for axis in axes}  # x, y beside px, py

    def _ask_for_times(self) -> Any:
        """Beside q and p, a column of another name that mostly rises may hold the times."""
        table = self._table
        if not any(role(family(name)[0]) is Role.Q for name in table.names) or self._with_role(Role.STEP):
            return self._interview.layout.get("times")
        rising = [
            table.names[k]
            for k, kind in self._roles.items()
            if kind in (None, Role.DERIVED) and table.names[k] and not family(table.names[k])[1]
            if k not in table.flaws
            and 2 * np.count_nonzero(np.diff(table.values[:, k]) > 0) >= len(table.values)
        ]
        choices = [Choice(f"the column {name}", {"times": name}) for name in rising[:MOST_CHOICES]]
        return ask_times([*choices, EVEN_STEPS], self._interview).get("times")

    def _is_used(self, column: int) -> bool:
        """A nameless first column that counts the rows is an index, and one with nothing in it is a margin."""
        table = self._table
        if table.names[column] and not table.names[column].startswith("Unnamed: "):
            return True
        values = table.values[:, column]
        counts = column == 0 and np.array_equal(values, values[0] + np.arange(len(values)))
        return column not in table.wordy and not (
            counts and (any(table.names) or self._interview.layout.get("header"))
        )

    def _enlist(self, column: int) -> None:
        name = self._table.names[column]
        stem, index = family(name) if name else (TABLE, str(column))
        stem = {Role.Q: "q", Role.P: "p"}.get(role(stem) or Role.STATES, stem)
        if index in self._families[stem]:
            raise InputError(f"There are two columns for {name}. Delete or rename one.")
        self._families[stem][index] = column

    def _with_role(self, *wanted: Role) -> list[int]:
        return [column for column, kind in self._roles.items() if kind in wanted]

    def _checked(self, columns: list[int]) -> np.ndarray:
        for column in columns:
            if column in self._table.flaws:
                raise InputError(self._table.flaws[column])
        if columns and columns == list(range(columns[0], columns[-1] + 1)):
            return self._table.values[:, columns[0] : columns[-1] + 1]  # No copy.
        return self._table.values[:, columns]

    def contents(self) -> Contents:
        named = {"q", "p"} & set(self._families) or {"q", "states"} & set(self._interview.layout)
        if not named and not self._with_role(Role.TIMES, Role.TRAJECTORY, Role.PARAMETER):
            # Such a header may as well name the snapshots as the entries.
            labels = {0} if self._roles.get(0) and not any(self._table.names[1:]) else set()
            return Contents({TABLE: self._checked(sorted(self._roles.keys() - self._table.wordy - labels))})
        paired = self._check_pairs()
        rows, contents = self._rows(), Contents(arranged=True)
        for column in self._with_role(Role.TIMES):
            contents.arrays[self._table.names[column]] = self._checked([column])[rows[..., 0], 0]
        constant = self._with_role(Role.PARAMETER, Role.STEP)
        varying: dict[str, list[int]] = {}
        for stem, members in self._families.items():
            columns = [members[index] for index in sorted(members, key=natural_order)]
            if stem in ("q", "p") or not self._is_constant(columns, rows):
                varying[stem] = columns
            else:
                constant += columns
        for column in sorted(constant):
            values = self._checked([column])[rows[:, 0, 0], 0]
            contents.arrays[self._table.names[column]] = (
                values[:1] if self._roles[column] is Role.STEP else values
            )
        if paired and not {"q", "states"} & set(self._interview.layout):
            varying = {half: varying[half] for half in "qp"}
            self._note_unused({*constant, *varying["q"], *varying["p"]})
        elif len(varying) > 1 and not ("p" in varying and len(varying) == 2):
            varying = {TABLE: sorted({k for columns in varying.values() for k in columns})} | varying
        for stem, columns in varying.items():
            contents.arrays[stem] = self._gathered(columns, rows)
        return contents

    def _gathered(self, columns: list[int], rows: np.ndarray) -> np.ndarray:
        values = self._checked(columns)
        in_order = np.array_equal(rows.ravel(), np.arange(len(values)))
        return (values if in_order else values[rows]).reshape(*rows.shape[:2], -1)

    def _is_constant(self, columns: list[int], rows: np.ndarray) -> bool:
        return rows.shape[1] > 1 and all(self._holds_one_value(column, rows) for column in columns)

    def _holds_one_value(self, column: int, rows: np.ndarray) -> bool:
        values = self._table.values[rows, column]
        if column not in self._table.flaws:
            return bool((values == values[:, :1, :1]).all())
        # A parameter with a broken cell is reported, not left out, unless the user has named the parameters.
        mostly = max((values == end).mean() for end in (values[:, :1, :1], values[:, -1:, -1:])) > 0.5
        return mostly and "parameters" not in self._interview.layout

    def _note_unused(self, used: set[int]) -> None:
        skipped = (Role.TIMES, Role.TRAJECTORY, Role.NODE)
        left = [
            self._table.names[k] for k, kind in self._roles.items() if k not in used and kind not in skipped
        ]
        if left := [name for name in left if name]:
            self._interview.notes.append(f"Left out: {', '.join(left[:8])}{', ...' * (len(left) > 8)}.")

    def _check_pairs(self) -> bool:
        for column in self._table.wordy & set(self._roles):
            if role(family(self._table.names[column])[0]) in (Role.Q, Role.P):
                raise InputError(self._table.flaws[column])
        q, p = self._families.get("q"), self._families.get("p")
        if not q or not p:
            return False
        if len(q) != len(p) or (q.keys() != p.keys() and not q.keys().isdisjoint(p)):
            lone = next(column for index, column in (q | p).items() if (index in q) != (index in p))
            raise InputError(
                f"{self._table.names[lone]} is the odd one out: there are {len(q)} columns of q and {len(p)} "
                "of p, and each needs its partner."
            )
        return True

    def _rows(self) -> np.ndarray:
        """The row of the table for each trajectory, time and node. A row holds all nodes, as a rule."""
        values, count = self._table.values, len(self._table.values)
        labels = [k for k in self._with_role(Role.TRAJECTORY) if len(np.unique(values[:, k])) < count]
        keys = np.column_stack([values[:, labels], self._checked(self._with_role(Role.PARAMETER))])
        trajectory = _codes(keys)
        times = self._checked(self._with_role(Role.TIMES)[:1])
        nodes = self._with_role(Role.NODE)
        one_node_a_row = all(list(self._families.get(half, ())) == [""] for half in "qp")
        if one_node_a_row and nodes and times.size and _codes(np.c_[trajectory, times]).max() + 1 < count:
            return self._rows_by_node(trajectory, times[:, 0], self._table.values[:, nodes])
        order = np.argsort(trajectory, kind="stable")
        changes = np.diff(trajectory[order]) != 0
        restarts = (np.diff(times[order], axis=0) <= 0).any(axis=1) & ~changes
        starts = np.flatnonzero(np.r_[True, changes | restarts])
        lengths = np.diff(starts, append=count)
        if np.ptp(lengths) or (count > 1 and lengths[0] == 1 and restarts.any()):
            if restarts.any() and (labels or lengths.min() == 1 or np.ptp(times[order[starts]])):
                place = self._table.place(order[restarts.argmax() + 1])
                raise InputError(
                    f"The time does not increase {place}. Sort the rows by time and delete repeated ones, "
                    "or tell the trajectories apart in a column named trajectory."
                )
            odd = int((lengths != lengths[0]).argmax())
            raise InputError(
                f"The data is ragged: the first trajectory has {lengths[0]} rows, and the one that starts "
                f"{self._table.place(order[starts[odd]])} has {lengths[odd]}. Give all the same times."
            )
        return order.reshape(len(starts), -1, 1)

    def _rows_by_node(self, trajectory: np.ndarray, times: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        named_by_text = not self._table.flaws.keys().isdisjoint(self._with_role(Role.NODE))
        node = _codes(nodes) if named_by_text else np.unique(nodes, axis=0, return_inverse=True)[1].ravel()
        cells = np.c_[trajectory, np.unique(times, return_inverse=True)[1], node]
        shape = tuple((cells.max(axis=0) + 1).tolist())
        if not len(cells) == np.prod(shape, dtype=float) == _codes(cells).max() + 1:
            raise InputError(
                f"The data is ragged: it has {len(cells)} rows for {shape[0]} trajectories, {shape[1]} times "
                f"and {shape[2]} nodes. Give exactly one row for each."
            )
        return np.lexsort(cells.T[::-1]).reshape(shape)


def _codes(keys: np.ndarray) -> np.ndarray:
    """Equal rows get equal numbers, from 0 in order of first appearance."""
    if not keys.size:
        return np.zeros(len(keys), int)
    # Rows come in long runs as a rule, and sorting whole rows is slow.
    starts = np.flatnonzero(np.r_[True, (keys[1:] != keys[:-1]).any(axis=1)])
    _, first, inverse = np.unique(keys[starts], axis=0, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse.ravel()].repeat(np.diff(starts, append=len(keys)))
