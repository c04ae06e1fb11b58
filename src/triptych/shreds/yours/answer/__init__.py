"""Step 3: from results to sentences, tables, figures and saved files. No science is done here."""

from triptych.shreds.yours.answer.choices import show_choices
from triptych.shreds.yours.answer.edge_values import (
    save_order,
    show_order,
    state_order,
    state_preparation,
)
from triptych.shreds.yours.answer.figures import show_pages, show_sheets
from triptych.shreds.yours.answer.summary import state_answer
from triptych.shreds.yours.answer.tables import (
    save_tables,
    state_assumptions,
    state_corrections,
    state_weakest_joins,
)

__all__ = [
    "save_order",
    "save_tables",
    "show_choices",
    "show_order",
    "show_pages",
    "show_sheets",
    "state_answer",
    "state_assumptions",
    "state_corrections",
    "state_order",
    "state_preparation",
    "state_weakest_joins",
]
