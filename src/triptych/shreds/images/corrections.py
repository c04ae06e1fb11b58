"""A person's corrections: checked against one another, and then against the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from triptych import InputError
from triptych.shreds.images.pieces import Pieces

Pair = tuple[str, str]


@dataclass(frozen=True, kw_only=True)
class Corrections:
    """See `reassemble` for what each kind means."""

    join: Sequence[Pair] = ()
    split: Sequence[Pair] = ()
    above: Sequence[Pair] = ()
    flip: Sequence[str] = ()
    turn: Sequence[str] = ()

    @property
    def names(self) -> set[str]:
        """Every piece that is named."""
        pairs = [*self.join, *self.split, *self.above]
        return {name for pair in pairs for name in pair} | {*self.flip, *self.turn}

    def in_words(self) -> list[str]:
        """Return each correction as it is named to a person, such as "join 007 012"."""
        return [
            *(f"join {a} {b}" for a, b in self.join),
            *(f"split {a} {b}" for a, b in self.split),
            *(f"above {a} {b}" for a, b in self.above),
            *(f"flip {name}" for name in self.flip),
            *(f"turn {name}" for name in self.turn),
        ]

    def among(self, names: Sequence[str]) -> "Corrections":
        """Return the corrections that name only these pieces."""
        known = set(names)
        return Corrections(
            join=[pair for pair in self.join if known.issuperset(pair)],
            split=[pair for pair in self.split if known.issuperset(pair)],
            above=[pair for pair in self.above if known.issuperset(pair)],
            flip=[name for name in self.flip if name in known],
            turn=[name for name in self.turn if name in known],
        )

    @staticmethod
    def on_both_faces(pairs: Sequence[Pair], pieces: Pieces) -> dict[Pair, Pair]:
        """Return each left-right pair, and its mirror image on the back, with the pair as given."""
        as_given = {(a, b): (a, b) for a, b in pairs}
        if not pieces.backs:
            return as_given
        return as_given | {(pieces.backs[b], pieces.backs[a]): (a, b) for a, b in pairs}

    def check(self, pieces: Pieces) -> None:
        """Refuse unknown names, and corrections that no page could obey together."""
        self._check_names(pieces)
        joins = self.on_both_faces(self.join, pieces)
        said = {pair: f"join {a} {b}" for pair, (a, b) in joins.items()}
        for a, b in self.split:
            if (a, b) in said:
                raise InputError(f"{said[a, b]} contradicts split {a} {b}.")
        _refuse_shared_edges(said)
        _refuse_ring(said)
        _refuse_ring({(a, b): f"above {a} {b}" for a, b in self.above})
        after = dict(said.keys())
        for a, b in self.above:
            if b in _following(a, after) or a in _following(b, after):
                raise InputError(f"above {a} {b} contradicts the joins that put them in one row.")

    def _check_names(self, pieces: Pieces) -> None:
        unknown = sorted(self.names - pieces.pictures.keys(), key=str)
        if unknown:
            raise InputError(
                f"No piece is called {unknown[0]!r}. A name is a file's stem as text, such as"
                f" {next(iter(pieces.pictures))!r}."
            )
        if pieces.backs and self.turn:
            raise InputError(f"turn {self.turn[0]}: pieces with two faces must be given upright.")
        for kind, pairs in (("join", self.join), ("above", self.above)):
            for a, b in pairs:
                if b in (a, pieces.backs.get(a)):
                    raise InputError(f"{kind} {a} {b} names one piece twice.")

    def disobeyed(self, layout: list[list[str]], back: list[list[str]]) -> list[str]:
        """Return the corrections that a page breaks on both of its faces."""
        joins = {pair for row in layout + back for pair in pairwise(row)}
        stacked_rows = [*pairwise(layout), *pairwise(back)]

        def is_above(a: str, b: str) -> bool:
            return any(a in upper and b in lower for upper, lower in stacked_rows)

        broken = Corrections(
            join=[(a, b) for a, b in self.join if (a, b) not in joins],
            split=[(a, b) for a, b in self.split if (a, b) in joins],
            above=[(a, b) for a, b in self.above if not is_above(a, b)],
        )
        return broken.in_words()


def _following(first: str, after: dict[str, str]) -> list[str]:
    """Return the names that come after `first`, until they run out or repeat."""
    names: list[str] = []
    name = first
    while name in after and after[name] not in names:
        name = after[name]
        names.append(name)
    return names


def _refuse_shared_edges(said: dict[Pair, str]) -> None:
    """Refuse two joins that give one piece two neighbours on the same side."""
    for side in (0, 1):
        taken: dict[str, str] = {}
        for pair, text in said.items():
            earlier = taken.setdefault(pair[side], text)
            if earlier != text:
                raise InputError(f"{text} contradicts {earlier}: they share an edge.")


def _refuse_ring(said: dict[Pair, str]) -> None:
    after = dict(said.keys())
    for first in after:
        following = _following(first, after)
        if first in following:
            steps = ", ".join(said[pair] for pair in pairwise([first, *following]))
            raise InputError(f"{steps} contradict one another: they form a ring.")
