"""What the name of an array or a column says about its contents. Letter case never matters."""

from __future__ import annotations

import re
from enum import Enum, auto


class Role(Enum):
    STATES = auto()
    Q = auto()
    P = auto()
    TIMES = auto()
    STEP = auto()
    TIME_AXIS = auto()
    TRAJECTORY = auto()
    NODE = auto()
    PARAMETER = auto()
    DERIVED = auto()


_WORDS = {
    Role.STATES: "states state",
    Role.Q: "q qs position positions",
    Role.P: "p ps momentum momenta",
    Role.TIMES: "t ts time times tspan tout t_eval",
    Role.STEP: "dt",
    Role.TIME_AXIS: "time_axis",
    Role.TRAJECTORY: "trajectory trajectories traj run runs sim simulation case id trajectory_id traj_id run_id",
    Role.NODE: "node nodes site particle i x y z xi grid coordinates",
    Role.PARAMETER: "mu μ mus parameter parameters param params",
    Role.DERIVED: "latent energy hamiltonian index step seed",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_UNIT = re.compile(r"\s*(\([^\d()][^()]*\)|\[[^\d\[\]][^\[\]]*\]|\(1/\w+\))$")
_TIME_WITH_UNIT = re.compile(r"(t|time) ?(_|/| in) ?([mµunpf]?s|secs?|seconds)", re.IGNORECASE)
_NUMBERED = re.compile(r"(.*?)[\s_.\[(]*(\d+(?:[_,]\d+)*)[\])]?")
_COMPONENT = re.compile(r"([qp])(?:[\s_.]+(\w+)|([xyz]\d*))", re.IGNORECASE)
PARAMETER_GROUP = "parameters"


def leaf(path: str) -> str:
    """The name without its groups and without a unit such as "(s)"."""
    return _UNIT.sub("", path.strip()).rpartition("/")[2]


def role(path: str) -> Role | None:
    if _TIME_WITH_UNIT.fullmatch(path.strip()):
        return Role.TIMES
    group = path.rpartition("/")[0].rpartition("/")[2]
    if _ROLES.get(group.casefold()) is Role.PARAMETER and (group == PARAMETER_GROUP or not role(leaf(path))):
        return Role.PARAMETER
    return _ROLES.get(leaf(path).casefold())


def family(column: str) -> tuple[str, str]:
    """The stem and the index of a column such as q12, Q[3], p_x or u_4. Any other has no index."""
    name = leaf(column)
    if role(column) is not Role.PARAMETER:
        if found := _COMPONENT.fullmatch(name):
            return found[1], (found[2] or found[3]).casefold()
        if found := _NUMBERED.fullmatch(name):
            return found[1], found[2]
    return column, ""


def natural_order(text: str) -> list[tuple[float, str]]:
    """A sort key that puts q2 before q10."""
    return [(float(number or -1), word) for number, word in re.findall(r"(\d+(?:\.\d+)?)|(\D+)", text)]


def stored_name(parameter: str) -> str:
    """The name under which a parameter is written, so that it is read back as one."""
    taken = {role(parameter), role(family(parameter)[0])} - {None, Role.PARAMETER}
    # The first two are keywords of np.savez, and the others would be read as mu.
    special = parameter in ("file", "allow_pickle", "Mu", "MU", "μ")
    return f"{PARAMETER_GROUP}/{parameter}" if taken or special else parameter
