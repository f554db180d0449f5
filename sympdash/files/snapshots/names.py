"""What the name of an array, a column or an axis says about its contents. Letter case never matters."""

import re
from collections.abc import Sequence
from enum import Enum


class Role(Enum):
    """The names that have each meaning. A name with none of them may be a parameter."""

    STATES = "states state"
    Q = "q qs position positions"
    P = "p ps momentum momenta"
    TIMES = "t ts time times tspan tout t_eval"
    STEP = "dt"
    TIME_AXIS = "time_axis"
    TRAJECTORY = "trajectory trajectories traj run runs sim simulation case trajectory_id traj_id run_id seed"
    NODE = "node nodes site particle"
    COORDINATE = "i x y z xi grid coordinates"
    PARAMETER = "mu μ mus parameter parameters param params"
    DERIVED = "latent energy hamiltonian index step id"


_ROLES = {word: role for role in Role for word in role.value.split()}
_UNIT = re.compile(r"\s?(\([^-\d()][^()]*\)|\[[^-\d\[\]][^\[\]]*\]|\(1/\w+\))$")
_TIME_WITH_UNIT = re.compile(r"(t|time) ?(_|/| in) ?([mµunpf]?s|secs?|seconds)", re.IGNORECASE)
_NODES = re.compile(r"j|body|atom|component|(body|atom|node|particle)[ _]?(id|index)", re.IGNORECASE)
_NUMBERED = re.compile(r"(\D*?)[\s_.\[(]?(-?\d+(?:[_,.]\d+)*)[\])]?(\D*)")
_ENTRY = r"[\s_.\[(]+(.+?)[\])]?|(\d.*|[xyz](?:[_\[]?\d.*)?|r|(?:theta|phi|θ|φ)\d*)"
_HALF = re.compile(rf"(?:(qs?|positions?)|(ps?|momentum|momenta)|v|velocity|velocities)(?:{_ENTRY})?")
PARAMETER_GROUP = "parameters"
TABLE = "table"  # The name of all of a table's numbers, less its times, labels and parameters.


def split(path: str) -> tuple[str, str]:
    """The group and the name, without a unit such as "(s)". In H5MD, position/value is the position."""
    if path.isalnum():  # Quickly, for a table may have a million columns.
        return "", path[-200:]
    return _UNIT.sub("", path.strip()[-200:]).removesuffix("/value").rpartition("/")[::2]


def leaf(path: str) -> str:
    return split(path)[1]


def role(path: str) -> Role | None:
    if path.isalnum():
        return _ROLES.get(path.casefold())
    group, name = split(path)
    group, own = group.rpartition("/")[2], _ROLES.get(name.casefold())
    if group == PARAMETER_GROUP or (not own and _ROLES.get(group.casefold()) is Role.PARAMETER):
        return Role.PARAMETER
    return Role.TIMES if _TIME_WITH_UNIT.fullmatch(path.strip()) else own


def counts(label: str) -> Role | None:
    """Whether an axis or a column of labels runs over trajectories or over nodes, if its name says so."""
    if role(label) in (Role.NODE, Role.COORDINATE) or _NODES.fullmatch(label):
        return Role.NODE
    return Role.TRAJECTORY if role(label) in (Role.TRAJECTORY, Role.PARAMETER) else None


def half(path: str) -> tuple[str, str]:
    """The letter q, p or v and the entry, for a name such as Q[3], px, p_theta or momenta. Else no letter."""
    group, name = split(path)
    if not (found := _HALF.fullmatch(name.casefold())) or group.endswith(PARAMETER_GROUP):
        return "", name.casefold()
    return "q" if found[1] else "p" if found[2] else "v", found[3] or found[4] or ""


def family(path: str) -> tuple[str, str]:
    """The pattern and the number of a name such as u12 or q1list. Any other is its own pattern."""
    group, name = split(path)
    if not (found := _NUMBERED.fullmatch(name)):
        return path, ""
    return f"{group}{'/' * bool(group)}{found[1]}*{found[3]}", found[2]


def listing(names: Sequence[object], most: int = 12) -> str:
    return ", ".join(map(str, names[:most])) + f" and {len(names) - most:,} more" * (len(names) > most)


def stored_name(parameter: str) -> str:
    """The name under which a parameter is written, so that it is read back as one."""
    taken = {role(parameter), role(family(parameter)[0].rstrip("*"))} - {None, Role.PARAMETER}
    # The first two are keywords of np.savez, and the others would be read as mu.
    special = parameter in ("file", "allow_pickle", "Mu", "MU", "μ") or half(parameter)[0] in ("q", "p")
    return f"{PARAMETER_GROUP}/{parameter}" if taken or special else parameter
