"""Which arrays or columns hold the states. They keep the file's order, and each p stays with its q."""

import fnmatch
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain, permutations

from sympdash.engine.errors import InputError
from sympdash.files.snapshots.layout import MOST_CHOICES, Choice, Layout, WrongLayout
from sympdash.files.snapshots.names import TABLE, Role, family, half, leaf, listing, role, split

Halves = list[list[str]]
"""The names that hold whole states, or those of q and those of p."""
Shapes = Mapping[str, tuple[int, ...]]

MAY_BE_STATES = (None, Role.STATES, Role.Q, Role.P, Role.COORDINATE)
_DERIVED = re.compile(
    r"(?<![a-z])(d?dot|prime|exact|true|ref|analytic(al)?|num(erical)?|pred|err(or)?|std|mean|avg|tot(al)?"
    r"|sum|norm|min|max|init(ial)?|final|old|new)(?![a-z])"
)


def choose_states(shapes: Shapes, constant: Collection[str], columns: bool, layout: Layout) -> Halves:
    """`columns`: each name holds one entry. `constant` names those that never change."""
    usable = [name for name in shapes if role(name) in MAY_BE_STATES or "*" in name]
    usable = [name for name in usable if math.prod(shapes[name]) > 1]
    readings, settled, problem = _by_name(shapes, constant)
    if not settled:
        possible = _by_shape(shapes, usable, constant, columns)
        settled = len(possible) == 1 and not readings
        readings += [reading for reading in possible if reading not in readings]
        if settled and len(possible[0]) == 1 and (letter := half(possible[0][0][0])[0]) in ("q", "p"):
            problem = f"It has {letter} alone, and a state needs q and p. If it holds both, name it states."
    if not (given := "states" in layout.answers or "q" in layout.answers) and not readings:
        raise InputError(f"It holds no array of states. It has: {listing(list(shapes)) or 'no numbers'}.")
    choices = [_choice(reading, shapes, usable) for reading in readings[:MOST_CHOICES]]
    named = [*choices, Choice("others, by name", {"q": None, "p": None})]
    answer = layout.decide("Where are the states?", named, "states", "q", "p", settled=settled)
    if problem and not given:
        raise WrongLayout(problem)
    if answer == {"states": TABLE} and TABLE not in shapes and usable:
        return [_without_parameters(usable, constant, layout)]
    for choice, reading in zip(choices, readings, strict=False):
        if choice.options == answer:
            return reading
    halves = [_select(text, list(shapes)) for text in answer.values()]
    paired = pairs(shapes).values() if answer.get("q") == "q" else ()  # p_y, p_x follow q_x, q_y.
    return next((both for both in paired if {*chain(*both)} == {*chain(*halves)}), halves)


def pairs(shapes: Shapes, momentum: str = "p") -> dict[tuple[str, str, tuple[int, ...]], Halves]:
    """Each p1, px or p_r with its q1, x or r, by their kind of entry, their group and their shape."""
    found = {(*half(name), split(name)[0], shape): name for name, shape in shapes.items()}
    kinds, momenta = defaultdict[tuple[str, str, tuple[int, ...]], dict[str, str]](dict), {}
    for (letter, entry, group, shape), name in found.items():
        is_position = letter == "q" or (not letter and ("q", entry, group, shape) not in found)
        if is_position and (partner := found.get((momentum, entry, group, shape))):
            kinds[_kind(entry), group, shape][name], momenta[name] = entry, partner
    return {kind: [q := _in_order(entries), [momenta[name] for name in q]] for kind, entries in kinds.items()}


def _kind(entry: str) -> str:
    """Empty for plain q, and "_dot" for q_dot, which is derived from the state and no part of it."""
    if derived := _DERIVED.search(entry):
        return f"_{derived[0]}"
    return entry and ("named" if entry.strip("-0123456789._,") else "numbered")


def _in_order(entries: Mapping[str, str]) -> list[str]:
    """The names in the file's order, unless the entry of each is a whole number, or several."""
    try:
        return sorted(entries, key=lambda name: [*map(int, entries[name].replace(",", "_").split("_"))])
    except ValueError:
        return list(entries)


def _families(names: Iterable[str]) -> dict[str, list[str]]:
    found = defaultdict[str, dict[str, str]](dict)
    for name in names:
        pattern, found[pattern][name] = family(name)
    return {pattern: _in_order(members) for pattern, members in found.items()}


def _by_name(shapes: Shapes, constant: Collection[str]) -> tuple[list[Halves], bool, str]:
    """The readings that names suggest, whether they leave no doubt, and what is wrong with the first."""
    roles = {name: role(name) for name in shapes}
    whole, qs, ps = ([n for n in roles if roles[n] is r][:99] for r in (Role.STATES, Role.Q, Role.P))
    if whole:
        return [[[name]] for name in whole], len(whole) == 1, ""
    plain = [[[q], [p]] for q in qs for p in ps if split(q)[0] == split(p)[0]]
    found = {kind: halves for kind, halves in pairs(shapes).items() if kind[0]}
    moving = {kind: both for kind, both in found.items() if not all(n in constant for n in chain(*both))}
    own = {kind: halves for kind, halves in (moving or found).items() if not kind[0].startswith("_")}
    # Beside q, a constant or smaller q0 is an initial value.
    found = {k: h for k, h in own.items() if k in moving and k[2] == shapes[qs[0]]} if plain else own or found
    if len(readings := [*plain, *found.values()]) != 1 or plain:
        together = [[list(chain(*names)) for names in zip(*readings, strict=True)]] if readings[1:] else []
        return readings + together, len(readings) == 1, ""
    (((kind, _, shape), (q, p)),) = found.items()
    lone = [n for n in shapes.keys() - {*q, *p} if half(n)[0] in ("q", "p") and _kind(half(n)[1]) == kind]
    if (lone := sorted(name for name in lone if shapes[name] == shape)) and kind == "numbered":
        twins = [name for name in q + p if half(name) in map(half, lone[:9])]
        problem = f"There are two columns for {twins[0]}" if twins else f"{lone[0]} is the odd one out"
        return readings, True, f"{problem}: each q needs one p. Correct it, or give the options q and p."
    return readings, not lone and math.prod(shape) * len(q) >= max(map(math.prod, shapes.values())), ""


def _by_shape(shapes: Shapes, usable: list[str], constant: Collection[str], columns: bool) -> list[Halves]:
    """Every array or numbered family as whole states, and every two of one shape as q and p."""
    names = [name for name in usable if sum(length > 1 for length in shapes[name]) > 1] or usable
    blocks = [block for block in _families(names).values() if columns or block[1:]][:99]
    blocks = [*([name] for name in names[:MOST_CHOICES] if not columns), *blocks]
    varying = [block for block in blocks if not all(name in constant for name in block)]
    widths = set(map(len, varying)) - {1} if sum(map(len, varying)) > 1 else {1}
    blocks = [b for b in blocks if (b in varying or len(b) in widths) and len({shapes[n] for n in b}) == 1]
    matched = [[q, p] for q, p in permutations(blocks, 2) if (len(q), shapes[q[0]]) == (len(p), shapes[p[0]])]
    if momenta := [[q, p] for q, p in matched if half(p[0]) in (("p", ""), ("p", family(p[0])[1]))]:
        return [[q, p] for q, p in momenta if leaf(q[0]).lower() == "x"] or momenta
    whole = [usable, *(block for block in blocks if block[1:])] if columns and blocks[1:] else blocks
    velocities = list(pairs({name: shapes[name] for name in names}, "v").values())
    matched = [h for h in matched if h not in velocities and not (columns and velocities and not h[0][1:])]
    return [*velocities, *([block] for block in whole), *matched]


def _choice(reading: Halves, shapes: Shapes, usable: list[str]) -> Choice:
    def spelled(block: list[str]) -> str:
        stem, *others = {family(name)[0] for name in block[:99] + block[-99:]}
        if others or not block[1:]:
            return TABLE if block is usable else ",".join(block)
        return TABLE if stem == "*" else stem if stem[:-1] in shapes else stem.removesuffix("*")

    if len(reading) == 1:
        return Choice(f"q and p are both in {listing(reading[0], 6)}", {"states": spelled(reading[0])})
    q, p = reading
    return Choice(f"q is {listing(q, 3)}; p is {listing(p, 3)}", {"q": spelled(q), "p": spelled(p)})


def _select(text: str, names: list[str]) -> list[str]:
    """The names that an answer means: a list of names, stems, patterns with *, and ranges such as a..b."""
    if text not in names and len(parts := re.split(r",(?![^\[(]*[\])])", text)) > 1:
        known = set(names)
        return list(chain(*([n] if n in known else _select(n, names) for n in map(str.strip, parts))))
    first, last = text.partition("..")[::2] if text not in names else (text, text)
    return (
        (first in names and last in names and names[names.index(first) : names.index(last) + 1])
        or [name for name in names if leaf(name) == text]
        or _families(names).get(text if "*" in text else f"{text}*")
        or _in_order({name: half(name)[1] for name in names if text and half(name)[0] == text})
        or fnmatch.filter(names, text.replace("[", "[[]"))
        or [text]  # Whoever looks it up says what there is instead.
    )


def _without_parameters(names: list[str], constant: Collection[str], layout: Layout) -> list[str]:
    """A constant column may be a parameter, or a conserved momentum."""
    loose = list(chain(*(block for block in _families(names).values() if all(n in constant for n in block))))
    choices = [Choice("parameters", {"parameters": dict.fromkeys(loose)})]
    choices += [Choice("part of the state", {"parameters": {}})] * bool(loose)
    text, settled = f"What are the constant columns {listing(loose)}?", len(loose) == len(names) % 2
    asked = layout.decide(text, choices, "parameters", settled=settled)["parameters"]
    return [name for name in names if name not in asked] or names
