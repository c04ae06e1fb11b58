"""Bring the pieces of several pictures to one scale and one brightness."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image

from triptych.shreds.images.pieces import Cut, to_grey

Cuts = Mapping[str, Cut]

#: Pictures are at one scale if their pieces' lengths differ by less than this share.
SAME_SCALE = 0.003
#: By how much two pictures' widths may disagree with their lengths, as blur wears edges away.
WIDTH_SLACK = 0.03
#: Pictures are equally bright if their paper differs by less than this share.
SAME_LIGHT = 0.03
#: In print, at least this share of the pixels is near the paper's grey.
LEAST_PAPER = 0.4


def brought_together(
    sheets: Sequence[Cuts], resolutions: Sequence[float | None]
) -> tuple[dict[str, Cut], float | None]:
    """Return all the pieces as if from the fullest sheet, and their resolution if it is known."""
    filled = [(cuts, dpi) for cuts, dpi in zip(sheets, resolutions, strict=True) if cuts]
    if not filled:
        return {}, None
    model, model_dpi = max(filled, key=lambda sheet: len(sheet[0]))
    papers = [_paper(cuts) for cuts, _ in filled]
    brightest = max(paper or 0 for paper in papers)

    together: dict[str, Cut] = {}
    known = []
    for (cuts, dpi), paper in zip(filled, papers, strict=True):
        scale = model_dpi / dpi if model_dpi and dpi else _scale_to(model, cuts)
        gain = brightest / paper if paper else 1
        together |= {name: _lit(_scaled(cut, scale), gain) for name, cut in cuts.items()}
        if dpi:
            known.append(dpi * scale)
    return together, known[0] if known else None


def _scale_to(model: Cuts, cuts: Cuts) -> float:
    """Return how much larger the model's pieces are, if both their length and width say so."""
    sizes = [np.log([cut.picture.shape[:2] for cut in each.values()]) for each in (model, cuts)]
    longer, wider = np.median(sizes[0], axis=0) - np.median(sizes[1], axis=0)
    spread = np.median(np.concatenate([abs(size[:, 0] - np.median(size[:, 0])) for size in sizes]))
    # The standard error of a median is 1.86 median deviations over the root of the count.
    error = 1.86 * spread * np.sqrt(1 / len(model) + 1 / len(cuts))
    is_clear = abs(longer) > max(SAME_SCALE, 3 * error)
    widths_agree = abs(wider - longer) < min(abs(wider) + WIDTH_SLACK, 0.2)
    return float(np.exp(longer)) if is_clear and widths_agree else 1


def _paper(cuts: Cuts) -> float | None:
    """Return the grey of the paper, or None if the pieces are of a photograph."""
    greys = np.concatenate([to_grey(cut.picture[::16, ::4]).ravel() for cut in cuts.values()])
    paper = float(np.quantile(greys, 0.75))
    return paper if np.mean(abs(greys - paper) < 0.05 * paper) > LEAST_PAPER else None


def _scaled(cut: Cut, scale: float) -> Cut:
    if scale == 1:
        return cut
    height, width = (max(1, round(scale * side)) for side in cut.picture.shape[:2])
    image = Image.fromarray(cut.picture).resize((width, height), Image.Resampling.BICUBIC)
    contour = Image.fromarray(cut.contour).resize((height, 2), Image.Resampling.BILINEAR)
    return Cut(picture=np.asarray(image), contour=np.asarray(contour) * np.float32(scale))


def _lit(cut: Cut, gain: float) -> Cut:
    if gain < 1 + SAME_LIGHT:
        return cut
    brighter = (gain * np.arange(256)).round().clip(max=255).astype(np.uint8)
    return cut._replace(picture=brighter[cut.picture])
