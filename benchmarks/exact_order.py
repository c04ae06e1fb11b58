"""The exact solver on 200 strips, beside a plain dense CP-SAT model."""

from itertools import permutations

import numpy as np
from ortools.sat.python import cp_model
from record import record, spread, timed

from triptych.shreds import cosine_similarity, exact_order, neighbour_accuracy, smooth_page

STRIPS = 200
PAGES = 20
PEER_SECONDS = 30


def dense(similarity):
    """A circuit through every possible join, with CP-SAT's own settings and all cores."""
    scores = np.round(1e6 * np.pad(similarity, (0, 1))).astype(int)
    model = cp_model.CpModel()
    solver = cp_model.CpSolver()
    arcs = [(i, j, model.new_bool_var("")) for i, j in permutations(range(len(scores)), 2)]
    model.add_circuit(arcs)
    model.maximize(sum(int(scores[i, j]) * used for i, j, used in arcs))
    solver.parameters.max_time_in_seconds = PEER_SECONDS
    status = solver.solve(model)
    found = status in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return status == cp_model.OPTIMAL, solver.objective_value / 1e6 if found else None


ours = []
beside = []
for noise in (0, 0.15, 0.3):
    pages = [smooth_page(STRIPS, seed=s).with_noise(noise, seed=s) for s in range(PAGES)]
    matrices = [cosine_similarity(page) for page in pages]
    solutions, seconds = zip(*(timed(lambda m=m: exact_order(m), 1) for m in matrices), strict=True)
    accuracy = [neighbour_accuracy(s.order, p.truth) for s, p in zip(solutions, pages, strict=True)]
    ours.append(
        {
            "Noise": noise,
            "Seconds": spread(np.ravel(seconds)),
            "Proved optimal": f"{sum(s.optimal for s in solutions)} of {PAGES}",
            "Neighbour accuracy, %": spread(accuracy, 100),
        }
    )
    (proved, score), (peer_seconds,) = timed(lambda m=matrices[0]: dense(m), 1)
    assert score is None or score <= solutions[0].score + 1e-4
    beside.append(
        {
            "Noise": noise,
            "Our seconds": round(seconds[0][0], 3),
            "Dense seconds": round(peer_seconds, 1),
            "Ratio": ("" if proved else "over ") + f"{peer_seconds / seconds[0][0]:,.0f}",
            "Dense proved it": proved,
            "Our score": f"{solutions[0].score:.3f}",
            "Dense score": "no order found" if score is None else f"{score:.3f}",
        }
    )

record(
    "Ordering 200 strips exactly",
    f"""`exact_order` runs on one core, on the cosine matrices of {PAGES} generated pages at each
    noise; its proof covers the full matrix. The peer is the model that one would write first: a
    CP-SAT circuit over all joins, with default settings and every core, stopped after
    {PEER_SECONDS} s. Times include building the model.""",
    {
        "Our solver: median (least–greatest).": ours,
        "The first page at each noise, beside the dense model.": beside,
    },
)
