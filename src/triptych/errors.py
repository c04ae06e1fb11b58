"""How bad input is refused: a name that is not allowed, and a fault in a reader's file."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from triptych import InputError

_MOST_LISTED = 30


@contextmanager
def in_file(path: str | Path, *, copy: Path | None = None) -> Iterator[None]:
    """Begin the message of any `InputError` with the file that it is about.

    A message that already names its file is left alone, so these blocks may be nested. The
    exception is one that names a temporary `copy` of `path`, which would mean nothing to a reader.

    >>> with in_file("a.csv"), in_file("b.csv"):
    ...     raise InputError("the file is empty.")
    Traceback (most recent call last):
    triptych.InputError: b.csv: the file is empty.
    """
    try:
        yield
    except InputError as error:
        if error.file is not None and error.file != copy:
            raise
        reason = str(error).removeprefix(f"{error.file}: ")
        named = InputError(f"{Path(path)}: {reason}")
        named.file = Path(path)
        raise named from None


def check_choice(name: str, value: Any, allowed: Sequence[str]) -> None:
    """Refuse an argument that is not one of those allowed."""
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(allowed)}; got {value!r}.")


def unknown(kind: str, name: str, known: Iterable[str], near: Sequence[str] = ()) -> InputError:
    """Return the error for a misspelt name, which offers those `near` it, or else the nearest."""
    known = list(known)
    if not near:
        spellings = {other.casefold(): other for other in known}
        nearest = get_close_matches(name.casefold(), spellings, n=1, cutoff=0.5)
        near = [spellings[other] for other in nearest]
    hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
    listed = ", ".join(known[:_MOST_LISTED])
    if len(known) > _MOST_LISTED:
        listed += "…"
    return InputError(f"There is no {kind} {name!r}.{hint} The {kind}s are: {listed}.")
