"""Step 1: from a reader's files and options to a checked `Task`.

Every refusal of input comes here, so nothing in this package imports scikit-learn or numba.
"""

from triptych.pnn.yours.new_rows import NewRows, read_new_rows, with_test
from triptych.pnn.yours.problem import MAX_INPUTS, Problem, problem_of_frame, read_problem
from triptych.pnn.yours.read.labels import MAX_CLASSES
from triptych.pnn.yours.read.options import Design, Files, Selection
from triptych.pnn.yours.read.splits import Split
from triptych.pnn.yours.read.task import Task, read_task
from triptych.pnn.yours.related import hold_out
from triptych.tables.cells import Form

__all__ = [
    "MAX_CLASSES",
    "MAX_INPUTS",
    "Design",
    "Files",
    "Form",
    "NewRows",
    "Problem",
    "Selection",
    "Split",
    "Task",
    "hold_out",
    "problem_of_frame",
    "read_new_rows",
    "read_problem",
    "read_task",
    "with_test",
]
