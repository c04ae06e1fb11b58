"""Compiled inner loops. They share one file because numba's cache watches only one.

Throughout, β = 1/2σ², and these names keep one meaning:

- `patterns` (features, stored rows): a column for each stored row, sorted by class.
- `starts` (classes + 1,): class c fills the columns from `starts[c]` up to `starts[c + 1]`.
- `queries` (rows, features): the rows to be labelled.
- `distances` (stored rows,): one query's squared distances, d².
- `nearest` (classes,): the least of those in each class.
- `offset` (classes,): class c's log score is `offset[c] + log Σ exp(−β d²)`.

The forward pass is `_next_distances`, then `_least` and `_sum_kernels` for each class. Kernels are
measured from the class's nearest row, so that their sum cannot underflow. Predictions and searches
share it. Only `labels_by_feature` and `neighbour_loss` find distances another way, and say why.

No loop here is parallel. Each releases the interpreter's lock, so plain threads can share the
rows, and a process may fork afterwards.
"""

import math
from typing import Any

import numpy as np

from triptych.compiled import compiled

Array = np.ndarray

UNROLL = 4  # the number of features must be a multiple of this
TOLERANCE = 1e-9  # log scores as close as this may be taken in either order

_TILE = 512  # patterns that stay in the cache together
_BLOCK = 8  # queries that share a tile while it is there
_FAR = 1e130  # the squared distance given to a row that is left out

_LOG2_E = math.log2(math.e)
_ROUNDER = 1.5 * 2**52  # adding this rounds to a whole number, and leaves it in the low bits
# The Taylor series of 2^x, highest power first. Against long double, at σ = 1 on z-scores, log
# probabilities are out by 1e-15 with all 14 terms and by 2e-12 with 10. A search needs only
# TOLERANCE, and the longer series would make its sums take 1.4 times as long.
_PREDICTION_SERIES = tuple(math.log(2) ** k / math.factorial(k) for k in range(13, -1, -1))
_SEARCH_SERIES = _PREDICTION_SERIES[4:]

# Naming `fastmath` each time stops a function from inheriting its caller's licence to reorder.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_compiled = compiled(fastmath=False, **_OPTIONS)
_fused = compiled(fastmath={"contract"}, **_OPTIONS)  # may round a * b + c only once
_vectorised = compiled(fastmath={"contract", "reassoc"}, **_OPTIONS)  # may also reorder a sum


# Laying out rows.


def padded(rows: Array) -> Array:
    """Return rows with columns of zeros added, up to a multiple of UNROLL."""
    n_rows, n_features = rows.shape
    width = UNROLL * max(1, math.ceil(n_features / UNROLL))
    out = np.zeros((n_rows, width))
    out[:, :n_features] = rows
    return out


def as_patterns(rows: Array) -> Array:
    """Return padded rows as `patterns`."""
    n_rows, n_features = rows.shape
    patterns = _aligned_zeros(n_features, n_rows)
    patterns[:, :n_rows] = rows.T
    return patterns


@_compiled
def _aligned_zeros(rows: int, columns: int) -> Array:
    """Return zeros with at least this many columns, whose rows start on a 64-byte cache line."""
    columns += -columns % 8  # a line holds eight doubles
    room = np.zeros(rows * columns + 8)
    bytes_to_line = -np.int64(room.ctypes.data) % 64
    first = bytes_to_line // 8
    return room[first : first + rows * columns].reshape(rows, columns)


# The forward pass: distances.


@_compiled
def _next_distances(
    patterns: Array, queries: Array, weights: Array | None, block: Array, row: int
) -> Array:
    """Return one query's distances. Ask for the rows in order: `block` holds several at a time."""
    if row % _BLOCK == 0:
        _fill_distances(patterns, queries[row : row + _BLOCK], weights, block)
    return block[row % _BLOCK]


@_fused
def _fill_distances(patterns: Array, queries: Array, weights: Array | None, out: Array) -> None:
    """Fill a row of `out` with each query's squared distances, weighted by feature or not."""
    n_features, n_stored = patterns.shape
    for tile in range(0, n_stored, _TILE):
        # Unsigned, or numba's test for a negative index would stop the loops from vectorising.
        start = np.uint64(tile)
        stop = np.uint64(min(tile + _TILE, n_stored))
        for i in range(len(queries)):
            for j in range(start, stop):
                out[i, j] = 0.0
        # Taking four features at a time reads and writes `out` a quarter as often.
        for k in range(0, n_features, UNROLL):
            w0, w1, w2, w3 = (1.0, 1.0, 1.0, 1.0) if weights is None else _four(weights, k)
            for i in range(len(queries)):
                q0, q1, q2, q3 = _four(queries[i], k)
                for j in range(start, stop):
                    a = patterns[k, j] - q0
                    b = patterns[k + 1, j] - q1
                    c = patterns[k + 2, j] - q2
                    d = patterns[k + 3, j] - q3
                    out[i, j] = out[i, j] + w0 * a * a + w1 * b * b + w2 * c * c + w3 * d * d


@_compiled
def _four(values: Array, k: int) -> tuple[float, float, float, float]:
    return values[k], values[k + 1], values[k + 2], values[k + 3]


@_compiled
def _nearest_by_class(distances: Array, starts: Array, out: Array) -> None:
    for c in range(len(out)):
        out[c] = _least(distances[starts[c] : starts[c + 1]])


@_compiled
def _least(values: Array) -> float:
    """Return the least of values ≥ 0. Their bits sort as they do, and whole numbers vectorise."""
    least = np.float64(np.inf).view(np.int64)
    for j in range(len(values)):
        least = min(least, np.float64(values[j]).view(np.int64))
    return np.int64(least).view(np.float64)


# The forward pass: kernels.


# Inlined, so that the series is a constant. With 100 small classes, that saves a quarter.
@compiled(fastmath={"contract", "reassoc"}, forceinline=True, **_OPTIONS)
def _sum_kernels(
    distances: Array, nearest: float, beta: float, series: tuple[float, ...]
) -> tuple[float, float]:
    """Return Σ exp(−βe) over the excesses e = distance − nearest, and their mean so weighted."""
    total = 0.0
    moment = 0.0
    rate = -beta * _LOG2_E
    for j in range(len(distances)):
        excess = _subtract(distances[j], nearest)
        kernel = _exp2(rate * excess, series)
        total += kernel
        moment += kernel * excess
    return total, moment / total


@_compiled
def kernel_sum(distances: Array, nearest: float, beta: float) -> tuple[float, float]:
    """Return `_sum_kernels` to the precision that a search needs."""
    return _sum_kernels(distances, nearest, beta, _SEARCH_SERIES)


@_fused
def _subtract(a: float, b: float) -> float:
    """Subtract out of reach of `reassoc`, which could multiply first and lose the digits."""
    return a - b


@_fused
def _exp2(x: float, series: tuple[float, ...]) -> float:
    """Return 2^x for x ≤ 0, and at least 2^−500. Unlike exp, it vectorises.

    With x = whole + fraction, the series gives 2^fraction, and the whole number is then added to
    that double's exponent, which starts at bit 52.
    """
    x = x if x > -500.0 else -500.0
    rounded = x + _ROUNDER
    fraction = x - (rounded - _ROUNDER)
    power = series[0]
    for coefficient in series[1:]:
        power = power * fraction + coefficient
    whole = np.float64(rounded).view(np.int64)
    bits = np.float64(power).view(np.int64) + (whole << 52)
    return np.int64(bits).view(np.float64)


# A prediction.


@_compiled
def log_mean_kernels(
    patterns: Array, starts: Array, queries: Array, weights: Array, beta: Array
) -> tuple[Array, Array]:
    """Return `nearest`, and the log of the mean kernel from there, by query and class.

    The log score is their sum, once the first is multiplied by −β. The caller adds them, since
    that product can be so large that the second would be lost in it.
    """
    n_classes = len(beta)
    nearest = np.empty((len(queries), n_classes))
    log_means = np.empty((len(queries), n_classes))
    block = _aligned_zeros(_BLOCK, patterns.shape[1])
    for row in range(len(queries)):
        distances = _next_distances(patterns, queries, weights, block, row)
        for c in range(n_classes):
            members = distances[starts[c] : starts[c + 1]]
            nearest[row, c] = _least(members)
            total, mean_excess = _sum_kernels(members, nearest[row, c], beta[c], _PREDICTION_SERIES)
            log_mean = math.log(total / len(members))
            # Very wide kernels all round to 1, and only the first term of their series tells the
            # classes apart. Without it, about half the labels of z-scores are wrong at σ = 1e9.
            log_means[row, c] = -beta[c] * mean_excess if log_mean > -1e-9 else log_mean
    return nearest, log_means


# One shared width: each row's label as a step function of β.
#
# A class's log score is convex in β, so between two values of β it lies under its chord and over
# its tangents. Those bounds decide a row's label over whole ranges. A range left in doubt is cut
# in two. `tangents` (classes, 2) holds the intercept and slope of each class's tangent at one β,
# and `alive` (classes,) marks the classes that may yet win somewhere in a range.

_MAX_DEPTH = 128  # more halvings than any range of doubles allows
_NO_CUT = 0.0  # outside every range, since β is positive


@_compiled
def label_steps(
    patterns: Array, starts: Array, offset: Array, queries: Array, low: float, high: float
) -> Array:
    """Return (row, β, label) for each row at `low`, and wherever its label changes up to `high`."""
    n_classes = len(offset)
    steps = []
    block = _aligned_zeros(_BLOCK, patterns.shape[1])
    nearest = np.empty(n_classes)
    # In these three, entry 0 is how far β has been settled. Entries 1 to `top` are a stack of
    # right-hand ends to come. Entries are copied in loops, since slices compile far more slowly.
    betas = np.empty(_MAX_DEPTH)
    tangents = np.empty((_MAX_DEPTH, n_classes, 2))
    alive = np.empty((_MAX_DEPTH, n_classes), np.bool_)
    for row in range(len(queries)):
        distances = _next_distances(patterns, queries, None, block, row)
        _nearest_by_class(distances, starts, nearest)
        betas[0] = low
        betas[1] = high
        alive[1] = True
        for end in range(2):
            _fill_tangents(distances, starts, offset, nearest, betas[end], alive[1], tangents[end])
        top = 1
        label = -1
        while top > 0:
            left = betas[0]
            right = betas[top]
            leader, cut = _settle(left, right, tangents[0], tangents[top], alive[top])
            if left < cut < right and top + 1 < _MAX_DEPTH:
                # The range is in doubt, so take its left part first.
                top += 1
                betas[top] = cut
                for c in range(n_classes):
                    alive[top, c] = alive[top - 1, c]
                _fill_tangents(distances, starts, offset, nearest, cut, alive[top], tangents[top])
                continue
            if leader != label:
                label = leader
                steps.append((float(row), left, float(label)))
            # The range is settled, so its right-hand end begins the next.
            betas[0] = right
            for c in range(n_classes):
                tangents[0, c, 0] = tangents[top, c, 0]
                tangents[0, c, 1] = tangents[top, c, 1]
            top -= 1
    return np.array(steps)


@_compiled
def _fill_tangents(
    distances: Array,
    starts: Array,
    offset: Array,
    nearest: Array,
    beta: float,
    alive: Array,
    tangents: Array,
) -> None:
    """Store the intercept and slope of the tangent at β to each live class's log score."""
    closest = _least(nearest)  # added to every slope, which keeps the leaders' scores small
    for c in range(len(alive)):
        if alive[c]:
            members = distances[starts[c] : starts[c + 1]]
            total, mean_excess = kernel_sum(members, nearest[c], beta)
            tangents[c, 0] = offset[c] + math.log(total) + beta * mean_excess
            tangents[c, 1] = closest - nearest[c] - mean_excess


@_compiled
def _settle(a: float, b: float, at_a: Array, at_b: Array, alive: Array) -> tuple[int, float]:
    """Strike out classes that cannot win between a and b. Return a leader, and where to cut.

    `at_a` and `at_b` are the tangents at the two ends. A class is out if its chord is under a
    leader's tangents, which need be checked only at the ends and at the kink where they cross.
    """
    first = _leader(at_a, a, alive)
    last = _leader(at_b, b, alive)
    for leader in (first, last):
        if not alive[leader]:
            continue
        kink = _crossing(at_a, leader, at_b, leader)
        if not a < kink < b:
            kink = a
        floor = min(_height(at_a, leader, kink), _height(at_b, leader, kink))
        for c in range(len(alive)):
            if alive[c] and c != leader:
                start = _height(at_a, c, a)
                end = _height(at_b, c, b)
                chord = (start * (b - kink) + end * (kink - a)) / (b - a)
                above_at_a = start - _height(at_a, leader, a)
                above_at_b = end - _height(at_b, leader, b)
                alive[c] = max(above_at_a, chord - floor, above_at_b) > TOLERANCE
    if alive.sum() == 1:
        survivor = first if alive[first] else last
        return survivor, _NO_CUT

    # Where the lead changes hands, Newton's method finds the place, from the closer end.
    lead_at_a = _height(at_a, first, a) - _height(at_a, last, a)
    lead_at_b = _height(at_b, last, b) - _height(at_b, first, b)
    closer = at_a if lead_at_a < lead_at_b else at_b
    change = _crossing(closer, first, closer, last)
    if min(lead_at_a, lead_at_b) > TOLERANCE and a < change < b:
        return first, change
    # Cut a long range where the tangents are furthest from the truth, unless that is near an end.
    if b > 16 * a and 2 * a < kink < b / 2:
        return first, kink
    return first, math.sqrt(a * b)


@_compiled
def _leader(tangents: Array, beta: float, alive: Array) -> int:
    """Return the live class whose tangent is highest at β."""
    best = -1
    for c in range(len(alive)):
        if alive[c] and (best < 0 or _height(tangents, c, beta) > _height(tangents, best, beta)):
            best = c
    return best


@_compiled
def _height(tangents: Array, c: int, beta: float) -> float:
    return tangents[c, 0] + beta * tangents[c, 1]


@_compiled
def _crossing(tangents: Array, c: int, others: Array, other: int) -> float:
    """Return the β at which the lines `tangents[c]` and `others[other]` cross."""
    return (tangents[c, 0] - others[other, 0]) / (others[other, 1] - tangents[c, 1])


# Any widths: every kernel that could matter is computed.

_TOO_CLOSE = -1  # in place of a label


@_compiled
def labels_by_class(
    patterns: Array,
    starts: Array,
    offsets: Array,
    queries: Array,
    weights: Array | None,
    betas: Array,
) -> Array:
    """Return each query's label under each candidate.

    `offsets` and `betas` are (candidates, classes). All share the features' `weights`, if any.
    """
    n_candidates, n_classes = betas.shape
    labels = np.empty((n_candidates, len(queries)), np.int64)
    nearest = np.empty(n_classes)
    block = _aligned_zeros(_BLOCK, patterns.shape[1])
    for row in range(len(queries)):
        distances = _next_distances(patterns, queries, weights, block, row)
        _nearest_by_class(distances, starts, nearest)
        for m in range(n_candidates):
            labels[m, row] = _winner(distances, starts, offsets[m], betas[m], nearest, 0.0)
    return labels


@_compiled
def labels_by_feature(
    patterns: Array, starts: Array, offset: Array, queries: Array, betas: Array
) -> Array:
    """Return each query's label under each candidate. `betas` is (candidates, features).

    One single-precision matrix product weights a query's squared differences for all candidates.
    For 30 candidates that is 1.2 to 2.1 times as fast as `labels_by_class` on each. It puts log
    scores out by 2e-5 at σ = 0.1, but its terms are positive, so its relative error is bounded.
    Close calls are redone in double.
    """
    n_features, n_stored = patterns.shape
    n_candidates = len(betas)
    labels = np.empty((n_candidates, len(queries)), np.int64)
    nearest = np.empty(len(offset))
    single_betas = betas.astype(np.float32)
    squares = np.empty((n_features, n_stored), np.float32)
    exponents = np.empty((n_candidates, n_stored), np.float32)
    exact = _aligned_zeros(1, n_stored)
    ones = np.ones(len(offset))  # the classes' β, since the exponents hold β already
    # Relative error ρ in each exponent moves a score by under ρ (its least exponent + log n).
    # That is under ρ (the least of all + `spread`) for a contender. Two scores may both move.
    rho = (n_features + 4) * 2.0**-23
    spread = 2 * math.log(starts[-1]) + np.ptp(offset) + 1
    for row in range(len(queries)):
        _fill_squared_differences(patterns, queries[row], squares)
        np.dot(single_betas, squares, exponents)
        for m in range(n_candidates):
            _nearest_by_class(exponents[m], starts, nearest)
            slack = 2 * rho * (_least(nearest) + spread)
            labels[m, row] = _winner(exponents[m], starts, offset, ones, nearest, slack)
            if labels[m, row] == _TOO_CLOSE:
                _fill_distances(patterns, queries[row : row + 1], betas[m], exact)
                _nearest_by_class(exact[0], starts, nearest)
                labels[m, row] = _winner(exact[0], starts, offset, ones, nearest, 0.0)
    return labels


@_compiled
def _fill_squared_differences(patterns: Array, query: Array, out: Array) -> None:
    for k in range(len(patterns)):
        centre = query[k]
        for j in range(patterns.shape[1]):
            out[k, j] = (patterns[k, j] - centre) ** 2


@_compiled
def _winner(
    distances: Array, starts: Array, offset: Array, beta: Array, nearest: Array, slack: float
) -> int:
    """Return the class with the highest score, or _TOO_CLOSE if another is within `slack`.

    A sum is between its largest kernel and n times that, which rules most classes out unsummed.
    """
    favourite: Any = np.int64(0)  # from a bare 0, numba would compile `_score` a second time
    top = -np.inf
    for c in range(len(offset)):
        floor = offset[c] - beta[c] * nearest[c]
        if floor > top:
            favourite = c
            top = floor

    best = favourite
    second = -np.inf
    top_is_floor = True  # the favourite's own kernels are summed only if it has a rival
    for c in range(len(offset)):
        ceiling = offset[c] - beta[c] * nearest[c] + math.log(starts[c + 1] - starts[c])
        if top_is_floor and c != favourite and ceiling >= top - slack:
            top = _score(distances, starts, offset, beta, nearest, favourite)
            top_is_floor = False
        if c == favourite or ceiling < top - slack:
            continue
        score = _score(distances, starts, offset, beta, nearest, c)
        second = max(second, min(score, top))
        if score > top:
            best = c
            top = score
    return _TOO_CLOSE if top - second < slack else best


@_compiled
def _score(
    distances: Array, starts: Array, offset: Array, beta: Array, nearest: Array, c: int
) -> float:
    """Return class c's log score."""
    total, _ = kernel_sum(distances[starts[c] : starts[c + 1]], nearest[c], beta[c])
    return offset[c] - beta[c] * nearest[c] + math.log(total)


# The log-loss and its gradient.

_NEGLIGIBLE = 1e-12  # a slope of the loss in a class's score, below which its features are skipped


@_compiled
def log_loss(
    patterns: Array,
    starts: Array,
    offset: Array,
    queries: Array,
    weights: Array,
    beta: Array,
    truth: Array,
    left_out: Array,
    correction: Array,
    n_features: int,
    per_feature: bool,
) -> tuple[float, Array, Array]:
    """Return the summed log-loss, and its gradient in log σ by class and, if asked, by feature.

    Query i is scored without column `left_out[i]`, unless that is −1. Its true class, c, has
    `correction[c]` added to its score. `n_features` does not count the padding.
    """
    n_classes = len(offset)
    loss = 0.0
    by_class = np.zeros(n_classes)
    by_feature = np.zeros(len(patterns))
    block = _aligned_zeros(_BLOCK, patterns.shape[1])
    nearest = np.empty(n_classes)
    totals = np.empty(n_classes)
    mean_excess = np.empty(n_classes)
    scores = np.empty(n_classes)
    for row in range(len(queries)):
        distances = _next_distances(patterns, queries, weights, block, row)
        if left_out[row] >= 0:
            distances[left_out[row]] = _FAR
        _nearest_by_class(distances, starts, nearest)
        for c in range(n_classes):
            members = distances[starts[c] : starts[c + 1]]
            totals[c], mean_excess[c] = kernel_sum(members, nearest[c], beta[c])
            scores[c] = offset[c] - beta[c] * nearest[c] + math.log(totals[c])
        true_class = truth[row]
        scores[true_class] += correction[true_class]

        # The probabilities are the softmax of the scores.
        top = scores.max()
        normaliser = 0.0
        for score in scores:
            normaliser += math.exp(score - top)
        loss += top - scores[true_class] + math.log(normaliser)

        # The chain rule: `slope` is ∂loss/∂score, and what it multiplies is ∂score/∂log σ.
        for c in range(n_classes):
            slope = math.exp(scores[c] - top) / normaliser
            if c == true_class:
                slope -= 1
            by_class[c] += slope * (2 * beta[c] * (nearest[c] + mean_excess[c]) - n_features)
            if per_feature and abs(slope) > _NEGLIGIBLE:
                kernels = distances[starts[c] : starts[c + 1]]
                _turn_into_kernels(kernels, nearest[c], beta[c])
                slope_per_kernel = slope / totals[c]
                for k in range(n_features):
                    values = patterns[k, starts[c] : starts[c + 1]]
                    moment = _second_moment(values, queries[row, k], kernels)
                    by_feature[k] += 2 * slope_per_kernel * beta[c] * weights[k] * moment
    return loss, by_class, by_feature


@_fused
def _turn_into_kernels(distances: Array, nearest: float, beta: float) -> None:
    for j in range(len(distances)):
        distances[j] = _exp2(-beta * _LOG2_E * (distances[j] - nearest), _SEARCH_SERIES)


@_vectorised
def _second_moment(values: Array, centre: float, kernels: Array) -> float:
    """Return Σ kernel × (value − centre)²."""
    total = 0.0
    for j in range(len(values)):
        total += kernels[j] * _subtract(values[j], centre) ** 2
    return total


# A learnt metric's loss.

_LEAST_POWER = -100.0  # of two, in a kernel; products of smaller ones turn denormal, which is slow


@_vectorised
def neighbour_loss(
    products: Array,
    half_norms: Array,
    queries: Array,
    codes: Array,
    starts: Array,
    groups: Array,
    floor: float,
    column_sums: Array,
) -> float:
    """Return Σ −log(p + floor), where p is a query's own class's share of its kernels of width 1.

    Here `queries` numbers some of the stored rows, and each is scored without its group.
    `products` (queries, stored rows) has their dot products, and `half_norms` half of each stored
    row's with itself. `products` is overwritten by the loss's slope in each log kernel, and those
    slopes are added to `column_sums`.

    Dot products are up to 1.3 times as fast as `_fill_distances` with AVX2, though no faster with
    AVX-512. They suit only centred rows: 1e6 from the origin, they put log scores out by 0.3.
    """
    loss = 0.0
    for place in range(len(queries)):
        query = queries[place]
        half_norm = half_norms[query]
        group = groups[query]
        row = products[place]

        # The row becomes d²/2, which rounding could leave just below zero.
        for j in range(len(row)):
            row[j] = _FAR if groups[j] == group else abs(half_norm + half_norms[j] - row[j])
        nearest = _least(row)

        # Then it becomes the kernels.
        total = 0.0
        for j in range(len(row)):
            power = -_LOG2_E * _subtract(row[j], nearest)
            row[j] = _exp2(max(power, _LEAST_POWER), _SEARCH_SERIES)
            total += row[j]
        own_class = row[starts[codes[query]] : starts[codes[query] + 1]]
        p = 0.0
        for j in range(len(own_class)):
            p += own_class[j]
        p /= total
        loss -= math.log(p + floor)

        # Last, it becomes the slopes. They are zero if the query's group holds every row.
        for j in range(len(own_class)):
            own_class[j] *= 1 - 1 / p
        weight = p / (p + floor) / total if nearest < _FAR else 0.0
        for j in range(len(row)):
            row[j] *= weight
            column_sums[j] += row[j]
    return loss


# From labels to errors.
#
# `counts` (2, classes) holds how often each class is named, as a truth or as a label, and how many
# of those times the two agree. Their ratio is the class's F1 score.

_NAMED = 0
_AGREED = 1


@_compiled
def error(truth: Array, labels: Array, classes: int, f1: bool) -> float:
    """Return one minus the accuracy, or the macro-F1, of these labels."""
    return _error_from_counts(_count(truth, labels, classes), f1)


@_compiled
def errors_along(
    truth: Array, labels: Array, rows: Array, changes: Array, classes: int, f1: bool
) -> Array:
    """Return the error of `labels`, and again after each of `rows` takes its label in `changes`."""
    labels = labels.copy()
    counts = _count(truth, labels, classes)
    errors = np.empty(len(rows) + 1)
    errors[0] = _error_from_counts(counts, f1)
    for step, row in enumerate(rows):
        _tally(counts, truth[row], labels[row], -1)
        labels[row] = changes[step]
        _tally(counts, truth[row], labels[row], 1)
        errors[step + 1] = _error_from_counts(counts, f1)
    return errors


@_compiled
def _count(truth: Array, labels: Array, classes: int) -> Array:
    counts = np.zeros((2, classes), np.int64)
    for row in range(len(truth)):
        _tally(counts, truth[row], labels[row], 1)
    return counts


@_compiled
def _tally(counts: Array, truth: int, label: int, sign: int) -> None:
    """Add one row to `counts`, or take it away if `sign` is −1."""
    counts[_NAMED, truth] += sign
    counts[_NAMED, label] += sign
    if truth == label:
        counts[_AGREED, truth] += 2 * sign


@_compiled
def _error_from_counts(counts: Array, f1: bool) -> float:
    if not f1:
        return 1 - counts[_AGREED].sum() / counts[_NAMED].sum()
    total = 0.0
    n_present = 0
    for c in range(counts.shape[1]):
        if counts[_NAMED, c] > 0:
            total += counts[_AGREED, c] / counts[_NAMED, c]
            n_present += 1
    return 1 - total / n_present
