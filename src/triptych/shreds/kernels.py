"""Part III's compiled loops. They share a file because numba's cache watches only one.

Arrays are copied and summed by plain loops, which compile in a fraction of the time that slices
take. The helpers of the innermost loops are inlined, since a call would cost more than its work.
"""

import numpy as np

from triptych.compiled import compiled
from triptych.shreds.strips import Array

# Annealing an order of strips, for `ordering.anneal`.


@compiled()
def swap_blocks(
    scores: Array, tour: np.ndarray, hot: float, cold: float, steps: int, rng: np.random.Generator
) -> np.ndarray:
    """Anneal a tour whose two ends stay fixed, and return the best one met.

    A move cuts the tour after the places a < b < c, and swaps the two blocks between the cuts.
    """
    best = tour.copy()
    swapped = tour.copy()
    gain_over_best = 0.0
    n_cuts = len(tour) - 1
    temperature = hot
    cooling = (cold / hot) ** (1 / max(steps, 1)) if hot else 0.0
    for _ in range(steps):
        temperature *= cooling
        x = int(rng.random() * n_cuts)
        y = int(rng.random() * n_cuts)
        z = int(rng.random() * n_cuts)
        a = min(x, y, z)
        c = max(x, y, z)
        b = x + y + z - a - c
        if a == b or b == c:
            continue
        gain = (
            (scores[tour[a], tour[b + 1]] - scores[tour[a], tour[a + 1]])
            + (scores[tour[c], tour[a + 1]] - scores[tour[c], tour[c + 1]])
            + (scores[tour[b], tour[c + 1]] - scores[tour[b], tour[b + 1]])
        )
        # Metropolis's rule. A loss of 20 temperatures is not worth a random draw.
        if gain > 0 or (gain > -20 * temperature and rng.random() < np.exp(gain / temperature)):
            for k in range(c - a):
                swapped[k] = tour[a + 1 + (k + b - a) % (c - a)]
            for k in range(c - a):
                tour[a + 1 + k] = swapped[k]
            gain_over_best += gain
            if gain_over_best > 1e-9 * hot:
                best = tour.copy()
                gain_over_best = 0.0
    return best


# Learning a codebook and scoring seams, for `images.seams`.


@compiled(nogil=True)
def grow_tree(patches: np.ndarray, n_leaves: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cluster whole-numbered patches by bisecting k-means: split the widest cluster, and repeat.

    Return each split's normal and threshold, and its two children: another split, or ~leaf. All
    sums are whole numbers, so every processor grows the same tree. The patches are reordered.
    """
    n_patches, size = patches.shape
    normals = np.zeros((n_leaves, size), np.int32)
    thresholds = np.zeros(n_leaves, np.int64)
    children = np.full((n_leaves, 2), ~0, np.int32)

    # By leaf: its patches are patches[begin:end], and it hangs from children.flat[slot].
    begin = np.zeros(n_leaves, np.int64)
    end = np.zeros(n_leaves, np.int64)
    slot = np.full(n_leaves, -1)
    scatter = np.zeros(n_leaves)  # the sum of squares about its mean
    end[0] = n_patches
    scatter[0] = n_patches

    for split in range(n_leaves - 1):
        widest = scatter.argmax()
        if scatter[widest] <= 0:
            break
        low = begin[widest]
        high = end[widest]
        threshold, counts, sums, squares = _two_means(patches[low:high], normals[split])
        thresholds[split] = threshold
        if slot[widest] >= 0:
            children[slot[widest] // 2, slot[widest] % 2] = split

        # The first side keeps the leaf's number, and the second side is a new leaf.
        new = split + 1
        end[widest] = low + counts[0]
        begin[new] = low + counts[0]
        end[new] = high
        for side in range(2):
            leaf = new if side else widest
            children[split, side] = ~leaf
            slot[leaf] = 2 * split + side
            scatter[leaf] = 0
            if counts[0] and counts[1]:
                scatter[leaf] = squares[side] - (sums[side] ** 2).sum() / counts[side]
    return normals, thresholds, children


@compiled()
def _two_means(
    patches: np.ndarray, normal: np.ndarray
) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """Split patches in two by Lloyd's algorithm, and move the first side's to the front.

    Fill in the `normal` of the plane between the sides. Return its threshold, and each side's
    count, sum and sum of squares.
    """
    n_patches, size = patches.shape
    counts = np.ones(2, np.int64)
    sums = np.zeros((2, size), np.int64)
    squares = np.zeros(2, np.int64)

    # The means start as the first patch, and the last one that differs from it.
    other = n_patches - 1
    while other > 0 and (patches[other] == patches[0]).all():
        other -= 1
    for k in range(size):
        sums[0, k] = patches[0, k]
        sums[1, k] = patches[other, k]

    threshold = 0
    for _ in range(5):
        threshold = _bisect_means(counts, sums, normal)
        counts[:] = 0
        sums[:] = 0
        squares[:] = 0
        for row in range(n_patches):
            projection = 0
            for k in range(size):
                projection += normal[k] * patches[row, k]
            side = int(projection > threshold)
            front = counts[0]
            for k in range(size):
                value = np.int64(patches[row, k])
                sums[side, k] += value
                squares[side] += value * value
                if side == 0:
                    patches[row, k] = patches[front, k]
                    patches[front, k] = value
            counts[side] += 1
    return threshold, counts, sums, squares


@compiled()
def _bisect_means(counts: np.ndarray, sums: np.ndarray, normal: np.ndarray) -> int:
    """Fill in the `normal` of the plane half-way between two means, and return its threshold."""
    threshold = 0
    for k in range(len(normal)):
        first = 4 * sums[0, k] // max(counts[0], 1)  # in quarters, to stay whole
        second = 4 * sums[1, k] // max(counts[1], 1)
        normal[k] = second - first
        threshold += second * second - first * first
    return threshold // 8


@compiled(nogil=True)
def encode(
    patches: np.ndarray, normals: np.ndarray, thresholds: np.ndarray, children: np.ndarray
) -> np.ndarray:
    """Return the code of each patch in a strided (piece, y, x, height, width) view.

    A blank patch has code 0, and one that falls in leaf k of the tree has code k + 1.
    """
    n_pieces, n_rows, n_columns, height, width = patches.shape
    codes = np.zeros((n_pieces, n_rows, n_columns), np.int16)
    patch = np.zeros(height * width, np.int32)
    for piece in range(n_pieces):
        for y in range(n_rows):
            for x in range(n_columns):
                any_ink = 0
                for i in range(height):
                    for j in range(width):
                        patch[i * width + j] = patches[piece, y, x, i, j]
                        any_ink |= patch[i * width + j]
                node = 0
                while any_ink and node >= 0:
                    projection = np.int32(0)  # held to 32 bits, so that the sum is vectorised
                    for k in range(len(patch)):
                        projection = np.int32(projection + np.int32(normals[node, k] * patch[k]))
                    node = children[node, int(projection > thresholds[node])]
                codes[piece, y, x] = -node
    return codes


@compiled(nogil=True)
def seam_scores(
    table: np.ndarray,
    book_of_row: np.ndarray,
    inked: np.ndarray,
    starts: np.ndarray,
    lefts: np.ndarray,
    max_offset: int,
    slip_cost: int,
) -> np.ndarray:
    """Sum a table down every seam, along its best path of vertical offsets (Viterbi).

    Parameters
    ----------
    table, book_of_row
        A row is a right edge's code in one of the codebooks, and a column is a left edge's code.
    inked, starts
        The right edges. Most of an edge is blank, so each is a list of its inked places, as
        (table row × length of a left edge + y). Block k of edge a begins at `starts[a, k]`.
        Edge 0 is all blank, and its score is added to that of every other.
    lefts
        The left edges' codes by piece, codebook and y, with `max_offset` more at each end.
    slip_cost
        After each block the offset may change, at this cost for each pixel.

    Returns
    -------
    numpy.ndarray
        Two matrices, by right and left edge: the scores, and the best constant offsets.
    """
    n_edges = len(starts)
    n_blocks = starts.shape[1] - 1
    n_offsets = 2 * max_offset + 1
    result = np.zeros((2, n_edges - 1, len(lefts)), np.int32)
    looked_up = np.empty(len(table) * lefts.shape[2], np.int16)
    blank_sums = np.zeros(n_offsets, np.int32)
    ink_sums = np.zeros(n_offsets, np.int32)
    # By right edge and offset, the score so far: of the best path, and of a constant offset.
    sliding = np.zeros((n_edges, n_offsets), np.int32)
    constant = np.zeros((n_edges, n_offsets), np.int32)

    for b in range(len(lefts)):
        _look_up(table, book_of_row, lefts[b], looked_up)
        sliding[:] = 0
        constant[:] = 0
        for block in range(n_blocks):
            _sum_block(looked_up, inked[starts[0, block] : starts[0, block + 1]], blank_sums)
            for a in range(1, n_edges):
                _sum_block(looked_up, inked[starts[a, block] : starts[a, block + 1]], ink_sums)
                path = sliding[a]
                total = constant[a]
                _let_slip(path, slip_cost)
                for k in range(n_offsets):
                    path[k] += ink_sums[k] + blank_sums[k]
                    total[k] += ink_sums[k] + blank_sums[k]
        for a in range(1, n_edges):
            result[0, a - 1, b] = sliding[a].max()
            result[1, a - 1, b] = constant[a].argmax() - max_offset
    return result


@compiled()
def _look_up(table: np.ndarray, book_of_row: np.ndarray, left: np.ndarray, out: np.ndarray) -> None:
    """Look up every row of the table all down one left edge.

    The entries for neighbouring offsets then lie side by side, and are added in one pass.
    """
    length = left.shape[1]
    for row in range(len(table)):
        entries = table[row]
        codes = left[book_of_row[row]]
        target = out[row * length :]
        for y in range(length):
            target[y] = entries[np.uint16(codes[y])]


@compiled(forceinline=True)
def _sum_block(looked_up: np.ndarray, places: np.ndarray, sums: np.ndarray) -> None:
    """Fill in `sums`, which has an entry for each offset, from one block's inked `places`."""
    n_offsets = len(sums)
    if n_offsets == 1:  # A sum in a register is much quicker.
        total = np.int64(0)
        for place in places:
            total += np.int64(looked_up[place])
        sums[0] = total
    else:
        sums[:] = 0
        for place in places:
            entries = looked_up[place : place + n_offsets]
            for k in range(n_offsets):
                sums[k] += entries[k]


@compiled(forceinline=True)
def _let_slip(path: np.ndarray, slip_cost: int) -> None:
    """Raise each offset's score to the best that can be had by slipping to it from another."""
    best = path[0]
    for k in range(len(path)):
        best = max(path[k], best - slip_cost)
        path[k] = best
    for k in range(len(path) - 1, -1, -1):
        best = max(path[k], best - slip_cost)
        path[k] = best


# Annealing the rows of a page, for `images.rows`. Row r is grid[r, :lengths[r]].


@compiled(nogil=True)
def exchange_runs(
    across: Array,
    down: Array,
    twins: np.ndarray,
    candidates: np.ndarray,
    grid: np.ndarray,
    lengths: np.ndarray,
    n_columns: int,
    temperature: float,
    penalty: float,
    steps: int,
    seed: int,
) -> None:
    """Make Metropolis moves on the rows of `grid`, in place.

    A move gives a piece one of its `candidates` as its right neighbour. The incoming run, which
    begins with that candidate, changes places with the outgoing run, which follows the piece now.
    Both are mirrored if it is the candidate's twin that is on the page. A row pays the `penalty`
    for each piece beyond `n_columns`.
    """
    margin = len(across) - 1
    unmirrored = twins[:0]
    row_of, place_of = _index_grid(grid, lengths, twins, margin)
    saved = np.zeros((2, grid.shape[1]), grid.dtype)
    draws = np.zeros(7)
    state = np.uint64(2 * seed + 1)

    for _ in range(steps):
        state = _draw_uniform(state, draws)

        # Choose a place in a row, and a new neighbour for the piece before that place.
        row = int(draws[0] * len(grid))
        start = int(draws[1] * (lengths[row] + 1))
        piece = grid[row, start - 1] if start else margin
        if start:
            wanted = candidates[piece, int(draws[2] * candidates.shape[1])]
        else:  # Any node may begin a row.
            wanted = int(draws[2] * margin)
        current = grid[row, start] if start < lengths[row] else margin
        # Most moves are hopeless, as this one join shows at little cost.
        allowed_loss = 8 * temperature + (penalty if lengths[row] != n_columns else 0)
        if wanted == current or across[piece, wanted] < across[piece, current] - allowed_loss:
            continue

        # The outgoing run is grid[row, start:end], and the incoming one grid[other, low:high].
        is_mirrored = row_of[wanted] < 0
        on_page = twins[wanted] if is_mirrored else wanted
        other = row_of[on_page]
        length = lengths[row]
        other_length = lengths[other]
        low, high = _incoming_run(place_of[on_page], other_length, is_mirrored, draws[3])
        end = start + _outgoing_size(high - low, length - start, draws[4], draws[5])
        overlaps = row == other and low < end and start < high
        growth = 0 if row == other else (high - low) - (end - start)
        if overlaps or not _both_fit(length, other_length, growth, grid.shape[1]):
            continue

        gain = -_row_score(across, down, grid, lengths, row, -1)
        _append(saved[0], 0, grid[row], 0, length, unmirrored)
        _append(saved[1], 0, grid[other], 0, other_length, unmirrored)
        mirror = twins if is_mirrored else unmirrored
        if row == other:
            _swap_in_row(grid[row], saved[0], start, end, low, high, mirror)
        else:
            gain -= _row_score(across, down, grid, lengths, other, row)
            lengths[row] = _splice(
                grid[row], saved[0], start, end, length, saved[1], low, high, mirror
            )
            lengths[other] = _splice(
                grid[other], saved[1], low, high, other_length, saved[0], start, end, mirror
            )
            gain += _row_score(across, down, grid, lengths, other, row)
            gain += penalty * (max(length, n_columns) + max(other_length, n_columns))
            gain -= penalty * (max(lengths[row], n_columns) + max(lengths[other], n_columns))
        gain += _row_score(across, down, grid, lengths, row, -1)

        if gain > temperature * np.log(draws[6] + 1e-300):
            _index_row(grid, lengths, row, twins, row_of, place_of)
            _index_row(grid, lengths, other, twins, row_of, place_of)
        else:
            lengths[row] = _append(grid[row], 0, saved[0], 0, length, unmirrored)
            lengths[other] = _append(grid[other], 0, saved[1], 0, other_length, unmirrored)


@compiled(forceinline=True)
def _draw_uniform(state: np.uint64, draws: Array) -> np.uint64:
    """Fill `draws` from a linear congruential generator, for speed, and return its new state."""
    for k in range(len(draws)):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        draws[k] = np.int64(state >> np.uint64(11)) * 2.0**-53
    return state


@compiled(forceinline=True)
def _incoming_run(place: int, length: int, is_mirrored: bool, draw: float) -> tuple[int, int]:
    """Return the bounds of a run that begins at `place`, or ends there if it is to be mirrored."""
    longest = place + 1 if is_mirrored else length - place
    # Often it is one piece, and often it goes to the row's end.
    size = 1 if draw < 0.25 else min(longest, 1 + int((draw - 0.25) * 1.7 * longest))
    low = place + 1 - size if is_mirrored else place
    return low, low + size


@compiled(forceinline=True)
def _outgoing_size(n_incoming: int, n_left: int, kind_draw: float, size_draw: float) -> int:
    """Return how many pieces leave: none, as many as come, the rest of the row, or any number."""
    sizes = (0, n_incoming, n_left, int(size_draw * (n_left + 1)))
    return min(sizes[int(kind_draw * 4)], n_left)


@compiled(forceinline=True)
def _both_fit(length: int, other_length: int, growth: int, room: int) -> bool:
    """Say whether no row is left empty or too long, if one takes `growth` pieces from the other."""
    shorter = min(length + growth, other_length - growth)
    longer = max(length + growth, other_length - growth)
    return shorter >= 1 and longer <= room


@compiled(forceinline=True)
def _swap_in_row(
    row: np.ndarray, old: np.ndarray, start: int, end: int, low: int, high: int, mirror: np.ndarray
) -> None:
    """Exchange the runs old[start:end] and old[low:high] in `row`, of which `old` is a copy."""
    if low < end:  # so that start:end is the earlier run
        start, low = low, start
        end, high = high, end
    at = _append(row, start, old, low, high, mirror)
    at = _append(row, at, old, end, low, mirror[:0])
    _append(row, at, old, start, end, mirror)


@compiled(forceinline=True)
def _splice(
    row: np.ndarray,
    old: np.ndarray,
    start: int,
    end: int,
    length: int,
    source: np.ndarray,
    low: int,
    high: int,
    mirror: np.ndarray,
) -> int:
    """Put source[low:high] in place of old[start:end] in `row`, and return its new length."""
    at = _append(row, start, source, low, high, mirror)
    return _append(row, at, old, end, length, mirror[:0])


@compiled(forceinline=True)
def _append(
    target: np.ndarray, at: int, source: np.ndarray, low: int, high: int, twins: np.ndarray
) -> int:
    """Copy source[low:high], or its mirror image if `twins` is not empty; return the new end."""
    for k in range(high - low):
        target[at + k] = twins[source[high - 1 - k]] if len(twins) else source[low + k]
    return at + high - low


@compiled()
def _index_grid(
    grid: np.ndarray, lengths: np.ndarray, twins: np.ndarray, n_nodes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's row, which is −1 if its twin is on the page, and its place in the row."""
    row_of = np.full(n_nodes, -1)
    place_of = np.zeros(n_nodes, np.int64)
    for row in range(len(grid)):
        _index_row(grid, lengths, row, twins, row_of, place_of)
    return row_of, place_of


@compiled(forceinline=True)
def _index_row(
    grid: np.ndarray,
    lengths: np.ndarray,
    row: int,
    twins: np.ndarray,
    row_of: np.ndarray,
    place_of: np.ndarray,
) -> None:
    """Record where each node of a row lies, and that its twin is not on the page."""
    for place in range(lengths[row]):
        node = grid[row, place]
        row_of[node] = row
        place_of[node] = place
        if len(twins):
            row_of[twins[node]] = -1


@compiled()
def _row_score(
    across: Array, down: Array, grid: np.ndarray, lengths: np.ndarray, row: int, skip: int
) -> float:
    """Sum a row's joins, and its joins with the rows above and below other than `skip`."""
    margin = len(across) - 1
    previous = margin
    total = 0.0
    for k in range(lengths[row]):
        total += across[previous, grid[row, k]]
        previous = grid[row, k]
    if len(down):
        if row > 0 and row - 1 != skip:
            for k in range(min(lengths[row], lengths[row - 1])):
                total += down[grid[row - 1, k], grid[row, k]]
        if row + 1 < len(grid) and row + 1 != skip:
            for k in range(min(lengths[row], lengths[row + 1])):
                total += down[grid[row, k], grid[row + 1, k]]
    return total + across[previous, margin]
