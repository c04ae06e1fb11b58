"""The chapter peaks/yours, in three steps.

inputs = read.read_inputs(samples="my-snapshots.npz")  # files and options -> checked input
results = analyse.analyse(inputs)  # -> transitions, phase diagrams and scores
answer.state_answer(results)  # -> sentences; `answer.show_...` add tables, figures and files
"""

from triptych.peaks.yours.read import read_samples

__all__ = ["read_samples"]
