"""Step 3: from `Results` to sentences, tables, figures and saved files. Nothing here is science.

A function that has no result to show shows nothing, so that a report can leave its section out.
"""

from triptych.pnn.yours.answer.mistakes import show_confusion, show_labels, state_classes
from triptych.pnn.yours.answer.network import (
    show_convergence,
    show_curve,
    state_choice,
    state_searches,
)
from triptych.pnn.yours.answer.predictions import state_new_rows, state_test_rows
from triptych.pnn.yours.answer.scores import (
    state_importance,
    state_leads,
    state_repeats,
    state_scores,
)
from triptych.pnn.yours.answer.script import state_script
from triptych.pnn.yours.answer.summary import state_answer
from triptych.pnn.yours.answer.table import state_columns, state_label, state_split

__all__ = [
    "show_confusion",
    "show_convergence",
    "show_curve",
    "show_labels",
    "state_answer",
    "state_choice",
    "state_classes",
    "state_columns",
    "state_importance",
    "state_label",
    "state_leads",
    "state_new_rows",
    "state_repeats",
    "state_scores",
    "state_script",
    "state_searches",
    "state_split",
    "state_test_rows",
]
