"""The contest again on further splits, and the methods compared split by split."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from triptych.pnn.evaluation import margin
from triptych.pnn.yours.analyse.contest import Contest, run_contest
from triptych.pnn.yours.read import Task
from triptych.report import compare

#: The method that stands for whichever search was chosen on each split.
CHOSEN = "chosen"


@dataclass(frozen=True, kw_only=True)
class Repeats:
    by_split: pd.DataFrame  # a row for each split and method: what was chosen, and the scores
    summary: pd.DataFrame  # a row for each method: its scores' spread, and the lead over it


def repeat_contest(task: Task, first: Contest, first_leads: pd.DataFrame) -> Repeats:
    """Score every split after the first, making all choices afresh."""
    rows = _rows_of(first, number=1)
    for number, split in enumerate(task.splits[1:], start=2):
        rows += _rows_of(run_contest(task.problem, split, task.design), number)
    by_split = pd.DataFrame(rows)

    summary = pd.DataFrame()
    for score in ("accuracy", "f1"):
        values = by_split.pivot(index="split", columns="method", values=score)
        summary[f"{score}_mean"] = values.mean()
        summary[f"{score}_std"] = values.std()
        summary[f"{score}_min"] = values.min()
        summary[f"{score}_max"] = values.max()

    accuracies = by_split.pivot(index="split", columns="method", values="accuracy")
    leads = 100 * accuracies.rsub(accuracies[CHOSEN], axis=0)  # (splits, methods)
    summary["lead"] = leads.mean()
    summary["margin"] = _margins(task, leads, first_leads)
    summary["verdict"] = [
        compare(row.lead, tie=row.margin + 1e-9)  # 1e-9: round-off
        for row in summary.itertuples()
    ]
    return Repeats(by_split=by_split, summary=summary)


def _rows_of(contest: Contest, number: int) -> list[dict[str, object]]:
    # Only a split that chose a metric has the method "shared", so that cannot be compared.
    scores = contest.scores.drop(index="shared", errors="ignore")
    scores.loc[CHOSEN] = contest.chosen_scores
    choice = contest.choice
    return [
        {
            "split": number,
            "method": method,
            "scaling": choice.scaling,
            "widths": choice.widths,
            **row.to_dict(),
        }
        for method, row in scores.iterrows()
    ]


def _margins(task: Task, leads: pd.DataFrame, first_leads: pd.DataFrame) -> pd.Series:
    """Return the half-width of a 95% interval for the mean lead over each method."""
    if task.test_table is None:
        margins = leads.apply(margin, test_share=task.test_share)
    else:
        # Every seed has the same test rows, so their noise never averages out.
        from_seeds = leads.apply(margin, test_share=0)
        from_rows = first_leads["margin"].reindex(leads.columns, fill_value=0)
        margins = np.hypot(from_seeds, from_rows)
    one_row = 100 / len(task.split.test)
    return margins.clip(lower=one_row)  # since a few splits can agree exactly
