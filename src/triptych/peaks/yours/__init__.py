"""Find transitions in a reader's spins, or score a reader's method, in three steps.

1. `read` turns files and options into checked `Inputs`, and refuses bad input.
2. `analyse` turns those into `Results`: transitions, phase diagrams and scores.
3. `answer` turns the results into sentences, tables, figures and saved files.

For example::

    from triptych.peaks.yours import analyse, answer, read

    inputs = read.read_inputs(samples="my-snapshots.npz")
    results = analyse.analyse(inputs)
    answer.state_answer(results)
"""
