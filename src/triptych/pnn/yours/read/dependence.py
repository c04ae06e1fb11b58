"""What the controls find on a reader's table, and the splits that follow from that."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from triptych import InputError
from triptych.errors import check_choice
from triptych.pnn import controls
from triptych.pnn.controls.copies import numbered
from triptych.pnn.controls.order import blocks, hold_out_stretch, outruns_gap
from triptych.pnn.yours import related
from triptych.pnn.yours.problem import Problem
from triptych.pnn.yours.read.splits import N_FOLDS, Split

Splitting = Literal["auto", "random", "blocks"]


@dataclass(frozen=True, kw_only=True)
class Dependence:
    """How a problem's rows depend on one another, beyond the ties of its `units`."""

    is_oversampled: np.ndarray  # for each row
    usable: np.ndarray  # the rows that may be trained or tested on
    order: controls.Order
    in_blocks: bool  # whether the splits follow that order
    is_gap_short: bool  # whether the classes are too short for the gap that they need
    has_clumps: bool  # which nothing that was found explains


def examine(
    problem: Problem, splitting: Splitting, *, keep_oversampled: bool
) -> tuple[Problem, Dependence]:
    """Run the controls, and return the problem with only the ties that they leave standing."""
    check_choice("split", splitting, get_args(Splitting))
    is_oversampled = _find_oversampled(problem)
    dependence = _find_dependence(problem, is_oversampled, splitting, keep_oversampled)
    origin = problem.origin
    is_suspect = dependence.order.is_related or origin.is_tied_by_a_measurement
    if is_suspect and origin.ties != origin.firm_ties:
        # Overlapping windows share their peak value, which then only looks like an identifier.
        untied = problem.with_firm_ties()
        of_untied = _find_dependence(untied, is_oversampled, splitting, keep_oversampled)
        if of_untied.order.is_related:
            return untied, of_untied
    return problem, dependence


def _find_oversampled(problem: Problem) -> np.ndarray:
    """Return whether each row was interpolated, or copied to enlarge its class."""
    is_oversampled = controls.find_oversampled(_numbers(problem), problem.y)
    copies = problem.origin.copies
    if copies is not None:
        n_own = len(problem.origin.rows)
        is_oversampled[:n_own] |= copies.balancing(problem.y[:n_own])
    return is_oversampled


def _numbers(problem: Problem) -> np.ndarray:
    return problem.X[:, ~np.array(problem.is_text)]


def _find_dependence(
    problem: Problem, is_oversampled: np.ndarray, splitting: Splitting, keep_oversampled: bool
) -> Dependence:
    """Run the controls that depend on ties. A test table's rows, which come last, have no say."""
    n_own = len(problem.origin.rows)
    usable = np.flatnonzero(keep_oversampled | ~is_oversampled)

    genuine = np.flatnonzero(~is_oversampled[:n_own])
    leaders = _first_of_each(problem.units, genuine)
    order = controls.find_order(problem.X[leaders], problem.y[leaders])
    in_blocks = splitting == "blocks" or (splitting == "auto" and order.is_related)
    # A measurement that ties rows, such as a peak that windows share, ties only part of a clump.
    is_partly_tied = problem.origin.is_tied_by_a_measurement
    has_clumps = False
    if not order.is_related:  # which would explain any clumps
        numbers = _numbers(problem)[leaders]
        has_clumps = is_partly_tied or controls.has_clumps(numbers, problem.y[leaders])
    return Dependence(
        is_oversampled=is_oversampled,
        usable=usable,
        order=order,
        in_blocks=in_blocks,
        is_gap_short=in_blocks and order.is_alike and outruns_gap(problem.y[leaders], order.gap),
        has_clumps=has_clumps,
    )


def _first_of_each(units: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return one row to stand for each unit, whose rows stay together in any case."""
    _, firsts = np.unique(units[rows], return_index=True)
    return rows[np.sort(firsts)]


def split_table(problem: Problem, dependence: Dependence, share: float, seed: int) -> Split:
    """Hold out about `share` of each class: whole units at random, or one stretch."""
    rows = dependence.usable
    y = problem.y[rows]
    units = numbered(problem.units[rows])
    if not dependence.in_blocks:
        train, test = related.hold_out(y, units, share, seed)
        return split_at(problem, dependence, rows[train], rows[test], seed)

    start = np.random.default_rng(seed).uniform(0, 1 - share)
    train, test = hold_out_stretch(y, start, start + share, gap=dependence.order.gap, groups=units)
    if not len(test) or len(set(units[train])) < N_FOLDS or set(y[train]) != set(y):
        raise InputError(
            f"These {len(y):,} rows, in {units.max() + 1:,} groups or distinct rows, are too few "
            "to split in blocks with every class left for training. Set `split` to random."
        )
    return split_at(problem, dependence, rows[train], rows[test], seed)


def split_at(
    problem: Problem, dependence: Dependence, train: np.ndarray, test: np.ndarray, seed: int
) -> Split:
    """Return a split with these rows, less any that are not usable, and with folds to suit."""
    train = np.intersect1d(train, dependence.usable)
    test = np.intersect1d(test, dependence.usable)
    if not dependence.in_blocks:
        return Split(train=train, test=test, seed=seed, units=problem.units)

    gap = dependence.order.gap
    splitter = controls.BlockFolds(N_FOLDS, gap=gap)
    folds = list(splitter.split(None, problem.y[train], problem.units[train]))
    units = problem.units.copy()
    for rows in (train, test):
        # A unit is in the block of its first row, and a block takes the number of its first unit.
        _, firsts, unit = np.unique(units[rows], return_index=True, return_inverse=True)
        leaders = np.sort(firsts)
        block = blocks(problem.y[rows[leaders]], gap)
        _, first_of_block = np.unique(block, return_index=True)
        block_of_unit = block[np.searchsorted(leaders, firsts)]
        units[rows] = units[rows[leaders[first_of_block]]][block_of_unit[unit]]
    return Split(train=train, test=test, seed=seed, units=units, folds=folds, gap=gap)


def split_rows_at_random(problem: Problem, share: float, seed: int) -> Split:
    """Return the split that most papers make, which heeds no relation between rows."""
    units = np.arange(len(problem.y))
    train, test = related.hold_out(problem.y, units, share, seed)
    return Split(train=train, test=test, seed=seed, units=units)
