"""Part III: putting shredded paper back together."""

from triptych.shreds.allocation import Plan, allocate
from triptych.shreds.evaluation import (
    consecutive_share,
    greedy_mistakes,
    layout_accuracy,
    neighbour_accuracy,
)
from triptych.shreds.exact import Solution, exact_order, join_confidence, upper_bound
from triptych.shreds.images.assembly import reassemble
from triptych.shreds.images.bag import reassemble_pages
from triptych.shreds.images.baseline import edge_features
from triptych.shreds.images.page import Page
from triptych.shreds.images.pieces import Pieces
from triptych.shreds.ordering import anneal, chains_of_chains, greedy, path_score, two_opt
from triptych.shreds.review import review
from triptych.shreds.scoring import (
    coarse_similarity,
    cosine_similarity,
    edge_quality,
    euclidean_similarity,
    pearson_similarity,
)
from triptych.shreds.strips import Strips, smooth_page
from triptych.shreds.yours.read.edge_values import read_strips, strips_table
from triptych.shreds.yours.read.pictures import read_pieces

__all__ = [
    "Page",
    "Pieces",
    "Plan",
    "Solution",
    "Strips",
    "allocate",
    "anneal",
    "chains_of_chains",
    "coarse_similarity",
    "consecutive_share",
    "cosine_similarity",
    "edge_features",
    "edge_quality",
    "euclidean_similarity",
    "exact_order",
    "greedy",
    "greedy_mistakes",
    "join_confidence",
    "layout_accuracy",
    "neighbour_accuracy",
    "path_score",
    "pearson_similarity",
    "read_pieces",
    "read_strips",
    "reassemble",
    "reassemble_pages",
    "review",
    "smooth_page",
    "strips_table",
    "two_opt",
    "upper_bound",
]
