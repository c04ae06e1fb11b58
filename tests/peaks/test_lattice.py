import pytest

from triptych.peaks.lattice import Lattice


@pytest.mark.parametrize(("shape", "count"), [((4, 4), 128), ((3, 5), 60), ((1, 9), 18)])
def test_symmetries_keep_the_bonds(shape, count):
    lattice = Lattice(shape)
    assert len(lattice.symmetries) == count
    for bonds in (lattice.nearest, lattice.next_nearest):
        for symmetry in lattice.symmetries:
            assert set(map(frozenset, symmetry[bonds])) == set(map(frozenset, bonds))
