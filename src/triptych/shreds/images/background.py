"""Find the sheet that pieces lie on, wherever it is in the picture and however it is lit.

No one rule finds every sheet, so several are guessed: each common hue, each large smooth area, and
the darker greys. The right guess is the one that parts the picture into pieces with print on them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import ConvexHull

from triptych.shreds.images.masks import Mask, eroded, opened
from triptych.shreds.images.pieces import Picture

Levels = NDArray[np.float32]

# Colours differ by the root mean square of their channels, in grey levels. These were chosen on
# eleven pages of S-CDIP and on generated photographs.
PLAIN = 12  # how far the plainest background's colour may stray
SHADOW = 0.55  # the share of its brightness that a background keeps in a piece's shadow
SUNLIT = 2.0  # how many times brighter than its surroundings it may be, past a shadow's edge
OTHER_HUE = 45  # how far paper of another hue is from every shade of the background
PAPER_SHARE = 0.25  # A pixel this far along the way from background to paper belongs to a piece.
SMOOTH = 8  # the largest step between neighbouring pixels of a smooth area
MARK = 40  # the least step at the edge of print
SATURATED = 0.06  # the least distance of a hue from grey, in shares of the total brightness
LEAST_SHEET = 0.02  # the least share of a picture in which the sheet shows
AS_GOOD = 0.7  # An earlier guess is kept if it has this share of the best one's merit.

SAMPLES = 300_000  # pixels on which the guesses are tried
CELLS = 64  # along a picture's longer side, within each of which the light is even


@dataclass(frozen=True, kw_only=True, eq=False)
class Background:
    """A background's colour in each cell of a picture, and how far it strays from that.

    Attributes
    ----------
    colours
        Indexed by row, column and channel.
    darkest, brightest
        The multiples of its cell's brightness that it may have, in a shadow or in wood's grain.
    grain
        The `distance` within which all of the background lies.
    tolerance
        The `distance` beyond which a pixel belongs to a piece.
    """

    colours: Picture
    darkest: float = SHADOW
    brightest: float = 1
    grain: float = PLAIN
    tolerance: float = PLAIN

    @classmethod
    def fit(cls, picture: Picture, shows: Mask, *, paper_share: float = PAPER_SHARE) -> Self:
        """Learn a background from the pixels in which it `shows`."""
        pixels = np.atleast_3d(picture)
        rough = cls(colours=_cell_means(pixels, shows))
        local = rough.spread_over(shows.shape)
        some = tuple(axis[::5] for axis in np.nonzero(shows))
        shades = _shade(_planes(pixels[some]), _planes(local[some]))
        rough = replace(rough, brightest=max(1, float(np.quantile(shades, 0.95))))

        strays = rough.distance(pixels[some], local[some])
        grain = max(PLAIN, 2 * float(np.quantile(strays, 0.9)))
        is_apart = rough.distance(pixels[::2, ::2], local[::2, ::2]) > grain
        if not is_apart.any():
            return replace(rough, grain=grain, tolerance=grain)

        apart = pixels[::2, ::2][is_apart], local[::2, ::2][is_apart]
        by_hue = replace(rough, brightest=np.inf).distance(*apart)
        if np.median(by_hue) > OTHER_HUE:  # Paper is then told from it in any light.
            rough = replace(rough, brightest=SUNLIT)
        contrast = float(np.quantile(rough.distance(*apart), 0.6))
        return replace(rough, grain=grain, tolerance=max(grain, paper_share * contrast))

    def strict(self) -> Self:
        """Return it without shadows or blur, for pieces that have colours near its own."""
        return replace(self, darkest=0.9, brightest=min(self.brightest, 1.1), tolerance=self.grain)

    def spread_over(self, shape: tuple[int, ...]) -> Picture:
        """Return the background's colour at each pixel of a picture of this shape."""
        cells = self.colours if self.colours.shape[2] == 3 else self.colours[..., 0]
        size = shape[1], shape[0]
        spread = Image.fromarray(cells).resize(size, Image.Resampling.BILINEAR)
        return np.atleast_3d(np.asarray(spread))

    def at(self, places: NDArray[np.float64]) -> Picture:
        """Return its colour at rows of (y, x), given as shares of the picture's sides."""
        cells = places.T * np.array(self.colours.shape[:2])[:, None] - 0.5
        channels = np.moveaxis(self.colours, 2, 0)
        found = [ndimage.map_coordinates(c, cells, order=1, mode="nearest") for c in channels]
        return np.column_stack(found)

    def distance(self, pixels: Picture, local: Picture) -> Levels:
        """Return how far pixels are from any shade of the `local` colour. Channels come last."""
        seen = _planes(pixels)
        ground = _planes(local)
        shade = _shade(seen, ground).clip(self.darkest, self.brightest)
        seen -= shade * ground
        return np.sqrt(np.einsum("c...,c...->...", seen, seen) / len(seen))

    def shows_in(self, picture: Picture) -> Mask:
        """Return the pixels of a picture, at any size, that look like this background."""
        pixels = np.atleast_3d(picture)
        local = self.spread_over(pixels.shape)
        n_bands = 1 + pixels.size // 150_000  # so that each fits in the processor's cache
        bands = zip(np.array_split(pixels, n_bands), np.array_split(local, n_bands), strict=True)
        return np.vstack([self.distance(*band) < self.tolerance for band in bands])


def find_background(picture: Picture) -> Background | None:
    """Return the background that best parts a picture into pieces, if it has a plain area."""
    step = int(np.ceil(np.sqrt(picture.shape[0] * picture.shape[1] / SAMPLES)))
    sample = np.ascontiguousarray(np.atleast_3d(picture)[::step, ::step])
    steps = _steps(picture, step)

    tried: list[tuple[Background, Mask]] = []
    for guess in (*_common_hues(sample), *_smooth_areas(sample), *_darker_parts(sample)):
        is_large = eroded(guess).mean() >= LEAST_SHEET
        if is_large and all(np.mean(shows[guess]) < 0.9 for _, shows in tried):
            background = _fit_twice(sample, steps, guess)
            tried.append((background, background.shows_in(sample)))
    if not tried:
        return None
    merits = np.array([_merit(sample, steps, shows) for _, shows in tried])
    return tried[np.argmax(merits >= AS_GOOD * merits.max())][0]


def extent_of(shows: Mask) -> Mask:
    """Return the convex outline of a sheet. The scanner's lid, or a table, lies outside it."""
    sheet = _long_parts(shows, 1 / 30)
    if not sheet.any():
        return sheet
    rows = np.flatnonzero(sheet.any(axis=1))
    first = sheet.argmax(axis=1)[rows]
    last = sheet.shape[1] - 1 - sheet[:, ::-1].argmax(axis=1)[rows]
    rim = np.column_stack([np.r_[first, last, first, last], np.tile(rows, 4)])
    corners = rim[ConvexHull(rim, qhull_options="QJ").vertices]
    outline = Image.new("1", shows.shape[::-1])
    ImageDraw.Draw(outline).polygon(corners.ravel().tolist(), fill=1)
    return np.asarray(outline, dtype=np.uint8) > 0


def _fit_twice(sample: Picture, steps: Picture, guess: Mask) -> Background:
    """Fit a guess, and again with the shadows and narrow gaps that it missed, but no letters."""
    first = Background.fit(sample, _flattest(_long_parts(guess, 1 / 8), steps))
    shows = _long_parts(first.shows_in(sample), 1 / 8)
    return Background.fit(sample, _flattest(shows, steps)) if shows.any() else first


def _long_parts(mask: Mask, share: float) -> Mask:
    """Return the connected parts of a mask that are at least this share as long as the longest."""
    labels, _ = ndimage.label(mask)
    lengths = np.array([0, *(max(labels[box].shape) for box in ndimage.find_objects(labels))])
    return (lengths >= max(1, share * lengths.max()))[labels]


def _common_hues(sample: Picture) -> Iterator[Mask]:
    """Yield the pixels of each of the three commonest hues, however brightly they are lit."""
    if sample.shape[2] == 1:
        return
    red, green, blue = _planes(sample)
    total = red + green + blue + 30  # The hue of a black pixel is only noise.
    hues = np.array([(red - green) / 2**0.5, (red + green - 2 * blue) / 6**0.5]) / total
    is_left = np.hypot(*hues) > SATURATED
    for _ in range(3):
        if is_left.mean() < LEAST_SHEET:
            return
        some = hues[:, is_left][:, ::7]
        counts, *edges = np.histogram2d(some[0], some[1], bins=100, range=[(-1, 1), (-1, 1)])
        peak = np.unravel_index(ndimage.gaussian_filter(counts, 0.7).argmax(), counts.shape)
        hue = np.array([edge[k : k + 2].mean() for edge, k in zip(edges, peak, strict=True)], "f4")
        is_near = np.hypot(*(hues - hue[:, None, None])) < 0.3 * np.hypot(*hue)
        yield is_near
        is_left &= ~is_near


def _smooth_areas(sample: Picture) -> Iterator[Mask]:
    """Yield the three largest areas with no edge in them. A soft shadow is no edge."""
    labels, _ = ndimage.label(eroded(_steps(sample, 1) <= SMOOTH))
    areas = np.bincount(labels.ravel())[1:]
    for label in np.argsort(-areas)[:3]:
        yield labels == label + 1


def _darker_parts(sample: Picture) -> Iterator[Mask]:
    """Yield all that is as dark as a dark cloth, and then the commonest grey below the paper's."""
    brightness = _planes(sample).mean(axis=0)
    some = brightness[::3, ::3]
    paper = np.quantile(some, 0.98)
    yield brightness < paper / 2
    counts = np.bincount(some[some < paper - 2 * PLAIN].astype(int), minlength=256)
    commonest = ndimage.uniform_filter1d(counts.astype(float), PLAIN).argmax()
    yield abs(brightness - commonest) < 1.5 * PLAIN


def _merit(sample: Picture, steps: Picture, shows: Mask) -> float:
    """Return a figure that grows with the print on the pieces, and with their number."""
    pieces = opened(~shows & extent_of(shows))
    labels, _ = ndimage.label(pieces)
    brightness = _planes(sample).mean(axis=0)
    is_lighter = brightness > np.median(brightness[shows]) + PLAIN
    # Where nothing is printed, paper is taken to be the lighter thing.
    evidence = eroded(pieces) * ((steps > MARK) + 0.002 * is_lighter)
    by_piece = np.bincount(labels.ravel(), evidence.ravel())[1:]
    areas = np.bincount(labels.ravel())[1:]
    return float(np.sqrt(by_piece[areas > areas.max(initial=0) / 30]).sum())


def _steps(picture: Picture, every: int) -> Picture:
    """Return the largest step to the next pixel down or across, at one in `every` pixels."""
    padded = np.pad(np.atleast_3d(picture), ((0, 1), (0, 1), (0, 0)), mode="edge")
    here = padded[:-1:every, :-1:every].astype(np.int16)
    down = abs(padded[1::every, :-1:every] - here)
    across = abs(padded[:-1:every, 1::every] - here)
    return np.maximum.reduce(list(np.moveaxis(np.maximum(down, across), 2, 0))).astype(np.uint8)


def _flattest(shows: Mask, steps: Picture) -> Mask:
    """Leave out the pixels at an edge, where the background is mixed with something else."""
    return shows & (steps <= max(SMOOTH, np.median(steps[shows])))


def _cell_means(pixels: Picture, shows: Mask) -> Picture:
    """Return the mean colour that shows in each cell, or else in the nearest where enough does."""
    side = max(2, max(shows.shape) // CELLS)
    size = max(1, shows.shape[1] // side), max(1, shows.shape[0] // side)

    def by_cell(plane: Levels) -> Levels:
        return np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.BOX))

    share = by_cell(shows.astype(np.float32))
    sums = np.dstack([by_cell(plane * shows) for plane in _planes(pixels)])
    is_hidden = share < share.max() / 10
    nearest = tuple(ndimage.distance_transform_edt(is_hidden, return_indices=True)[1])
    return (sums[nearest] / share[nearest][..., None]).round().astype(np.uint8)


def _planes(pixels: Picture) -> Levels:
    """Return the channels first, which makes sums over them quick."""
    return np.moveaxis(pixels, -1, 0).astype(np.float32, order="C")


def _shade(seen: Levels, ground: Levels) -> Levels:
    """Return the multiple of the ground's colour that is nearest to each colour seen."""
    product = np.einsum("c...,c...->...", seen, ground)
    return (product + 1) / (np.einsum("c...,c...->...", ground, ground) + 1)
