"""Tell order whose direction is chance from order that the parameter directs.

Below a transition, each run of a simulation or experiment picks a sign, a sublattice, a state, an
angle or an axis, and may keep it. Two neighbouring runs then differ greatly, though nothing has
happened. So the finders see the strength of every kind of order, and its direction only if that is
not chance.
"""

from dataclasses import dataclass

import numpy as np

from triptych.peaks.grid import Floats

#: Independent spins give an order parameter a mean square of 1 / spins. This many times more shows
#: that they act together.
COLLECTIVE = 4

#: A point is ordered if its mean is at least this share of the strongest order on the grid.
ORDERED = 0.25

#: Two ordered points face different ways if the cosine between their means is below this.
SAME_WAY = 0.5


@dataclass(frozen=True, eq=False, kw_only=True)
class Order:
    """The moments of an order parameter m, which is a vector, at each point of a grid."""

    mean: Floats  # ⟨m⟩, shaped (*grid, components)
    second: Floats  # ⟨m²⟩
    fourth: Floats  # ⟨m⁴⟩
    n_spins: int

    @property
    def is_chance(self) -> bool:
        """Whether its direction turns between runs, or within one, other than under a field."""
        if any(map(_is_swept_by_a_field, _lines_by_axis(self._directions(least=0)))):
            return False
        return self._wanders or self.turns

    @property
    def turns(self) -> bool:
        """Whether two neighbouring runs are ordered, and face different ways."""
        directions = self._directions(self._least_collective)
        return any(_turns(lines).any() for lines in _lines_by_axis(directions))

    @property
    def sticks(self) -> bool:
        """Whether its direction is chance, and some run keeps to one."""
        return self.is_chance and bool(self._directions(self._least_collective).any())

    @property
    def _least_collective(self) -> float:
        return min(COLLECTIVE / self.n_spins, 0.5)

    def _directions(self, least: float) -> Floats:
        """Return the unit vector along each point's mean, or zero where it is not ordered."""
        squared = (self.mean**2).sum(axis=-1, keepdims=True)
        is_ordered = squared > max(ORDERED**2 * self.second.max(), least)
        return np.where(is_ordered, self.mean / np.sqrt(squared.clip(1e-30)), 0)

    @property
    def _wanders(self) -> bool:
        """Whether some run keeps its strength and changes its direction."""
        variance = self.second - (self.mean**2).sum(axis=-1)
        # ⟨m⁴⟩ / ⟨m²⟩² is 1 for a fixed strength, and 1 + 2 / components for Gaussian noise.
        is_steady = self.fourth < (1 + 1 / self.mean.shape[-1]) * self.second**2
        return bool((is_steady & (variance > self._least_collective)).any())


def _lines_by_axis(directions: Floats) -> list[Floats]:
    """Return the grid's lines along each axis, shaped (lines, nodes, components)."""
    *shape, n_components = directions.shape
    return [
        np.moveaxis(directions, axis, -2).reshape(-1, n_nodes, n_components)
        for axis, n_nodes in enumerate(shape)
    ]


def _turns(directions: Floats) -> np.ndarray:
    """Say where, along the last axis but one, two neighbours are ordered and face apart."""
    before = directions[..., :-1, :]
    after = directions[..., 1:, :]
    are_ordered = before.any(axis=-1) & after.any(axis=-1)
    return are_ordered & ((before * after).sum(axis=-1) < SAME_WAY)


def _is_swept_by_a_field(lines: Floats) -> bool:
    """Say whether most lines are ordered at both ends, and turn once or twice between."""
    n_turns = np.array([_turns(line[line.any(axis=-1)]).sum() for line in lines])
    ends_ordered = lines[:, 0].any(axis=-1) & lines[:, -1].any(axis=-1)
    return bool(np.mean(ends_ordered & (n_turns > 0) & (n_turns <= 2)) > 0.5)
