"""Cuts that wander, which tell neighbours apart where the print cannot."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from triptych.shreds import read_pieces, reassemble, reassemble_pages
from triptych.shreds.images import contours, tuned
from triptych.shreds.images.shredder import typeset
from triptych.shreds.images.signals import correlate_edges

HEIGHT = 1000
WIDTH = 44


def wandering(rng, count):
    return 6 * ndimage.gaussian_filter1d(rng.normal(size=(count, HEIGHT)), 2)


def save_torn(page, folder, prefix, rng, turned=()):
    """Save a page's strips, cut along wandering lines, on transparent ground."""
    n_strips = page.shape[1] // WIDTH - 1
    cuts = WIDTH * (0.5 + np.arange(n_strips + 1)[:, None]) + wandering(rng, n_strips + 1)
    xs = np.arange(page.shape[1])
    for k in range(n_strips):
        is_paper = (cuts[k, :, None] <= xs) & (xs < cuts[k + 1, :, None])
        strip = np.dstack([page, 255 * is_paper.astype(np.uint8)])[:, k * WIDTH : (k + 2) * WIDTH]
        Image.fromarray(np.rot90(strip, 2 * (k in turned))).save(folder / f"{prefix}{k:02}.png")
    return [f"{prefix}{k:02}" for k in range(n_strips)]


def with_blank_middle(seed):
    page = typeset("english", seed=seed, width=14 * WIDTH, height=HEIGHT).copy()
    page[:, 5 * WIDTH : 10 * WIDTH] = 255
    return page


def test_contours_place_blank_strips_that_the_print_must_set_aside(tmp_path):
    truth = save_torn(with_blank_middle(0), tmp_path, "s", np.random.default_rng(0), turned=[2, 7])
    pieces = read_pieces(tmp_path)
    page = reassemble(pieces)
    assert (page.layout, page.turned, page.blank) == ([truth], ["s02", "s07"], [])
    assert not page.doubtful and not page.gaps
    assert reassemble(replace(pieces, contours={})).blank == truth[5:9]


def test_contours_keep_the_halves_of_pages_together_in_a_bag(tmp_path):
    rng = np.random.default_rng(1)
    truth = [save_torn(with_blank_middle(k), tmp_path, "xyz"[k], rng) for k in range(3)]
    assert sorted(page.layout[0] for page in reassemble_pages(read_pieces(tmp_path))) == truth


def evidence_among(edges):
    bumps = contours.find_bumps(list(edges), HEIGHT)
    evidence, _ = contours.match(np.concatenate([bumps, -bumps[:, ::-1, ::-1]]), 20)
    return evidence[: len(edges), : len(edges)] * ~np.eye(len(edges), dtype=bool)


def test_unrelated_contours_are_never_sure():
    edges = wandering(np.random.default_rng(0), 200).reshape(100, 2, HEIGHT)
    assert evidence_among(edges).max() < tuned.SURE_MATCH


@pytest.mark.parametrize("kind", ["steps of a tilted edge", "teeth of a blade"])
def test_a_pattern_that_all_edges_share_earns_nothing(kind):
    ys = np.arange(HEIGHT) + np.random.default_rng(0).integers(15, size=(10, 2, 1))
    edges = 2 * np.sin(ys / 4) if kind == "teeth of a blade" else np.floor(ys / 90)
    assert not evidence_among(edges).any()


def test_correlating_each_seam_once_gives_what_trying_every_pair_does():
    rng = np.random.default_rng(0)
    lefts, rights = rng.normal(size=(2, 150, 40)).astype(np.float32)
    lefts, rights = np.vstack([lefts, rights[:, ::-1]]), np.vstack([rights, lefts[:, ::-1]])
    padded = np.pad(lefts, ((0, 0), (3, 3)))
    products = np.array([rights @ padded[:, top : top + 40].T for top in range(7)])
    lengths = np.outer(np.linalg.norm(rights, axis=1), np.linalg.norm(lefts, axis=1))
    cosines, offsets = correlate_edges(rights, lefts, 3)
    assert cosines == pytest.approx(products.max(axis=0).clip(0) / lengths, abs=0.002)
    is_clear = cosines > 0.45
    assert np.array_equal(offsets[is_clear], products.argmax(axis=0)[is_clear] - 3)
