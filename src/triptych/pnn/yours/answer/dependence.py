"""What the answer says first if the rows are not independent: the cause, and what was done."""

import numpy as np

from triptych.pnn.yours.analyse import Results
from triptych.pnn.yours.answer.words import Passage, close
from triptych.pnn.yours.read import Task
from triptych.pnn.yours.read.task import MANY_COPIES
from triptych.report import counted

#: Neighbours that are this alike are worth a word, even if they were not kept together.
_NOTABLE_CORRELATION = 0.25


def add_findings(text: Passage, results: Results) -> None:
    """Say what each control found, and what a random split would have given."""
    task = results.task
    _add_oversampling(text, task)
    _add_order(text, task)
    _add_copies(text, task)
    if results.random_accuracy is not None and task.random_split is not None:
        text.add(
            "A random split of all the rows, which is what papers usually report, gives "
            "{random_accuracy:.1%} on its {random_tested}.",
            random_accuracy=close(results.random_accuracy),
            random_tested=counted(len(task.random_split.test), "test row"),
        )
    doubts = reasons_for_doubt(task)
    if doubts:
        text.add("**The interval below may not hold for new cases.**")
    for doubt in doubts:
        text.add(doubt)
    text.note(split_used="blocks" if task.dependence.in_blocks else "random")


def reasons_for_doubt(task: Task) -> list[str]:
    """Return each sign of related rows that the splits could not allow for."""
    dependence = task.dependence
    order = dependence.order
    copies = task.problem.origin.copies
    doubts = []
    if dependence.is_oversampled.any() and task.selection.keep_oversampled:
        doubts.append("Test rows that were made from training rows flatter the score.")
    elif dependence.is_oversampled.any() and _has_whole_numbers(task):
        doubts.append(
            "Columns of whole numbers may hide further oversampled rows, so use the table from "
            "before the oversampling if you have it."
        )
    if order.is_related and not dependence.in_blocks:
        doubts.append("A random split puts neighbours on both sides, which flatters the score.")
    if dependence.is_gap_short:
        doubts.append(
            "Rows stay alike over so much of each class that no gap can part them. If you know "
            "each row's recording or source, name it as `group`."
        )
    if dependence.in_blocks and order.is_related and task.test_table is not None:
        doubts.append("If the test rows were drawn from among these, the score is too high.")
    if order.is_alike and not order.is_related and order.correlation > _NOTABLE_CORRELATION:
        doubts.append(
            "The rows of a class come in stretches that differ. If those are different machines or "
            "people, the score holds only for the same ones: name them as `group`, or set `split` "
            "to blocks."
        )
    if dependence.has_clumps:
        doubts.append(
            "Many rows come in small clumps of one class. If those are repeated "
            "measurements or shuffled windows, name their source as `group`."
        )
    if copies is not None and copies.cause == "unclear":
        doubts.append("If the repeated rows are separate cases, the score is too low.")
    return doubts


def _has_whole_numbers(task: Task) -> bool:
    is_whole = ~(task.problem.X % 1 > 0).any(axis=0)
    return bool((is_whole & ~np.array(task.problem.is_text)).any())


def _add_oversampling(text: Passage, task: Task) -> None:
    n_made = task.dependence.is_oversampled.sum()
    if not n_made:
        return
    text.add(
        "**The table seems to have been oversampled, as by SMOTE.** Rows that lie on a line "
        "between two others of their class, or are copies that enlarge it: {n_oversampled:,}.",
        n_oversampled=n_made,
    )
    if task.selection.keep_oversampled:
        text.add("They were kept, as you asked.")
    else:
        text.add(
            "They were left out of training and of the test. If they are real measurements, set "
            "`keep_oversampled`."
        )


def _add_order(text: Passage, task: Task) -> None:
    order = task.dependence.order
    if order.is_related:
        text.add(
            "**Neighbouring rows are related**, as windows of one recording or cases from one "
            "source are: their correlation is {order_correlation:.2f}.",
            order_correlation=close(order.correlation),
        )
    if not task.dependence.in_blocks:
        return
    where = "tuning and testing" if task.test_table is None else "tuning"
    text.add(
        f"For {where}, each class was **split in contiguous blocks**, with a gap of up to "
        "{gap}; `split` chooses.",
        gap=counted(order.gap, "row"),
    )
    if task.test_table is None:
        text.add(
            "So the score is for other stretches of the file. If a class has only one recording "
            "or source, the network may be recognising that."
        )


def _add_copies(text: Passage, task: Task) -> None:
    copies = task.problem.origin.copies
    if copies is None or copies.cause == "chance" or copies.share <= MANY_COPIES:
        return
    text.add(
        "**Many rows seem to be copies**: {repeated_share:.0%} repeat another, against "
        "{repeated_by_chance:.0%} once each column is shuffled within its class. If they are "
        "separate cases, set `separate_copies`.",
        repeated_share=close(copies.share),
        repeated_by_chance=close(copies.shuffled_share),
    )
