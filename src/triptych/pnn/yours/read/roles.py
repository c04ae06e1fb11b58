"""Which columns the parameters `label`, `drop`, `keep` and `group` mean."""

from collections.abc import Sequence
from typing import Literal

from triptych import InputError
from triptych.pnn.yours.read.files import UNNAMED
from triptych.pnn.yours.read.labels import USUAL_NAMES, one_hot
from triptych.pnn.yours.read.options import Selection
from triptych.tables import find_column
from triptych.tables.raw import RawTable

Role = Literal["drop", "group", "keep", "label", "part of the label"]


def assign_roles(table: RawTable, selection: Selection) -> dict[str, Role]:
    """Return the role of each column that a parameter names, or that belongs to the label."""
    given = _given_roles(table, selection)
    if selection.label is None:
        label = _guess_label([name for name in table if name not in given])
    else:
        label = find_column(table, selection.label)

    # One-hot columns together are the label, unless the reader seems to want only this one.
    siblings, is_exact = one_hot(table, label)
    is_singled_out = label.casefold() in USUAL_NAMES or any(
        name in given for name in siblings if name != label
    )
    role: Role = "label" if is_exact and not is_singled_out else "part of the label"
    return {**dict.fromkeys(siblings, role), **given, label: "label"}


def _given_roles(table: RawTable, selection: Selection) -> dict[str, Role]:
    names_by_role: dict[Role, Sequence[str | None]] = {
        "drop": _rejoined(selection.drop, table),
        "group": [selection.group],
        "keep": _rejoined(selection.keep, table),
        "label": [selection.label],
    }
    roles: dict[str, Role] = {}
    for role, names in names_by_role.items():
        for given in names:
            if given is None:
                continue
            try:
                name = find_column(table, given)
            except InputError as error:
                raise InputError(f"Check `{role}`. {error}") from None
            # A group is no feature in any case, so it may be in `drop` too.
            if roles.get(name, role) != role and role != "group":
                raise InputError(f"{name!r} is in both `{roles[name]}` and `{role}`. Choose one.")
            roles[name] = role
    return roles


def _guess_label(names: list[str]) -> str:
    """Return the first column with a usual name for a label, or else the last with any name."""
    if not names:
        raise InputError("No column is left to be the label. Name it with `label`.")
    for name in names:
        if name.casefold() in USUAL_NAMES:
            return name
    named = [name for name in names if not UNNAMED.fullmatch(name)]
    return (named or names)[-1]


def _rejoined(given: Sequence[str], table: RawTable) -> list[str]:
    """Put together a name such as "weight, kg", which the command line splits at its comma."""
    names = list(given)
    columns = {column.casefold() for column in table}
    for column in table:
        parts = [part.strip().casefold() for part in column.split(",")]
        if columns.issuperset(parts):
            continue  # each part is a column in its own right
        for start in range(len(names)):
            run = slice(start, start + len(parts))
            if [name.casefold() for name in names[run]] == parts:
                names[run] = [column]
    return names
