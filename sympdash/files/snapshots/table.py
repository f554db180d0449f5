"""Tables in which a row is not known to be a time: bare matrices, and those with times in their header."""

import re
from collections import defaultdict

import numpy as np

from sympdash.engine.errors import InputError
from sympdash.files.snapshots.cells import number
from sympdash.files.snapshots.contents import MAX_ARRAYS, Contents
from sympdash.files.snapshots.layout import FIRST, Layout
from sympdash.files.snapshots.names import TABLE, Role, half, role
from sympdash.files.snapshots.states import MAY_BE_STATES, pairs

_SETTING = re.compile(r"\b([^\W\d]\w*) ?= ?([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)")


def oriented(table: Contents, layout: Layout) -> Contents:
    settings = {name: dict(_SETTING.findall(name[:200])) for name in table.arrays if "=" in name}
    if len(timed := {n: s for n, s in settings.items() if Role.TIMES in map(role, s)}) > 1:
        return _with_times_in_header(table, timed)
    answers, roles = layout.answers, {name: role(name) for name in table.arrays}
    times, known = answers.get("times"), {Role.TIMES, Role.TRAJECTORY, Role.PARAMETER} & {*roles.values()}
    if known or "q" in answers or answers.get("states", TABLE) != TABLE or str(times) in roles:
        return table
    moving = "time_axis" not in answers and times != FIRST and pairs(dict.fromkeys(roles, ()), "v")
    if moving or any(half(name)[0] in ("q", "p") for name in roles):
        return table
    # Such a header may as well name the snapshots as the entries. If it has numbers, they may be the times.
    first, *rest = names = [name for name in roles if name not in table.unread] or [*roles]
    header, aside = [number(name) for name in rest], [n for n in rest if roles[n] not in MAY_BE_STATES]
    counting = first == "index" and (np.diff(table.arrays[first]) == 1).all()
    labels = roles[first] not in MAY_BE_STATES or (roles[first] and None not in header)
    aside += [first] * bool(counting or (labels and times != FIRST))
    arrays = {TABLE: np.array([table.take(name) for name in names if name not in aside]).T}
    if first in aside and None not in header and header != [*range(len(rest))]:
        arrays["header"] = np.array(header)
    return Contents(arrays | {name: table.arrays[name] for name in aside}, unread=table.unread)


def numbered_columns(matrix: np.ndarray) -> Contents:
    columns = {str(k): column for k, column in enumerate(np.atleast_1d(matrix.T)[:MAX_ARRAYS])}
    return Contents(columns, dict.fromkeys(columns, ("time",)), is_table=True)


def _with_times_in_header(table: Contents, timed: dict[str, dict[str, str]]) -> Contents:
    """Columns such as "u (m) @ t=0.1" with a row for each node, as COMSOL writes them."""
    fields = defaultdict[str, list[str]](list)
    for name in timed:
        fields[re.split(r" \(1\) |@|\w+ ?=", name[:200])[0].strip(" ([") or "field"].append(name)
    moments, *others = ([timed[name] for name in names] for names in fields.values())
    if any(other != moments for other in others) or any(m.keys() != moments[0].keys() for m in moments):
        raise InputError("The header gives its variables different times or parameters. Give all the same.")
    contents = Contents({n: column for n, column in table.arrays.items() if n not in timed}, is_table=True)
    contents.arrays |= {key: np.array([moment[key] for moment in moments], float) for key in moments[0]}
    contents.arrays |= {field: np.array([table.arrays[n] for n in names]) for field, names in fields.items()}
    contents.axes = dict.fromkeys(moments[0], ("time",)) | dict.fromkeys(fields, ("time", "node"))
    contents.flaws = {f: table.flaws[n] for f, names in fields.items() for n in names if n in table.flaws}
    return contents
