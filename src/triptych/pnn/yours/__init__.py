"""Classify a reader's table, in three steps.

1. `read` turns files and options into a `Task`, and refuses bad input. It is quick to import.
2. `analyse` turns the task into `Results`. It shows and saves nothing.
3. `answer` turns the results into sentences, tables, figures and saved files.

Beside the steps lie four modules that they share. Scripts that readers have kept (`model.py`)
import these, so they keep their names: `problem` (the table as numbers), `new_rows` (a second
table), `related` (the rows that a split must not part) and `encoder` (the network's inputs).

For example::

    from triptych.pnn.yours import analyse, answer, read

    task = read.read_task(files=read.Files(table="my-table.csv"))
    results = analyse.analyse(task)
    answer.state_answer(results)
"""

from triptych.pnn.yours import read  # before the shared modules, which use parts of it

__all__ = ["read"]
