"""The sentences and tables about a reader's reassembled pages."""

import pandas as pd

from triptych.report import counted, listed, save, state, state_table
from triptych.shreds.images.page import Page
from triptych.shreds.yours.analyse import Reassembly
from triptych.shreds.yours.read import Bag
from triptych.shreds.yours.read.features import strips_table

#: How many joins the table of the least confident ones holds.
N_WEAKEST = 8


def state_pages(result: Reassembly) -> None:
    """State the answer: any bad news, what was made of the pieces, and what to check."""
    pieces = result.bag.pieces
    first = result.pages[0]
    corrections = result.bag.corrections.in_words()
    doubtful = [f"{join.left} → {join.right}" for join in result.doubtful]
    sentences = [*_bad_news(result), *_outcome(result), *_cautions(result)]
    state(
        " ".join(sentences),
        whose=result.bag.name,
        n_pages=len(result.pages),
        guessed=listed(_guessed_pages(result)),
        n_gaps=_count_gaps(result),
        touching=listed(pieces.touching, most=10),
        left_out=listed(pieces.left_out, most=10),
        n_blank=len(first.blank),
        n_short=_count_short_rows(first),
        n_undecided=len(first.undecided),
        pieces=len(pieces),
        n_rows=len(first.layout),
        n_columns=first.n_columns,
        n_interventions=len(corrections),
        interventions=listed(corrections),
        corrections=counted(len(corrections), "correction"),
        n_joins=_count_joins(result),
        doubtful=len(doubtful),
        direction="left → right" if len(first.layout[0]) > 1 else "upper → lower",
        doubtful_joins=listed(doubtful, most=5),
    )
    if result.accuracy is not None:
        state(
            "We cut this sample ourselves, so we can check it: the answer makes"
            " {sample_accuracy:.0%} of the true left-right joins.",
            sample_accuracy=result.accuracy,
        )


def _bad_news(result: Reassembly) -> list[str]:
    """Return the templates that go before the result, because they undo it."""
    is_many = len(result.pages) > 1
    sentences = []
    if _guessed_pages(result):
        which = " page {guessed}" if is_many else ""
        sentences.append(f"**The edges cannot decide{which}, so the order is a guess.**")
    if 2 * len(result.doubtful) > _count_joins(result):
        what = "these pages" if is_many else "this page"
        sentences.append(f"**Most joins are doubtful, so do not trust {what}.**")
    return sentences


def _outcome(result: Reassembly) -> list[str]:
    """Return the templates for what was made, and for its doubtful joins."""
    if len(result.pages) > 1:
        made = "The {pieces} pieces of {whose} were sorted into **{n_pages} pages**"
    else:
        made = (
            "The {pieces} pieces of {whose} were laid out as a page of **{n_rows} × {n_columns}**"
        )
    ending = ", after {corrections}." if result.bag.corrections.names else "."
    if result.doubtful:
        doubt = (
            "Doubtful joins: {doubtful} of {n_joins}. Check first ({direction}): {doubtful_joins}."
        )
    else:
        doubt = "No join is doubtful."
    return [made + ending, doubt]


def _cautions(result: Reassembly) -> list[str]:
    """Return a template for each other thing that the reader should check."""
    pieces = result.bag.pieces
    first = result.pages[0]
    sentences = []
    if _count_gaps(result):
        sentences.append("Places where a strip may be missing: {n_gaps}.")
    if _count_short_rows(first):
        sentences.append(
            "Rows short of pieces: {n_short}. Pieces are missing, or the count of rows is wrong."
        )
    if pieces.touching:
        sentences.append(
            "Pieces that seem to touch another, so that their edges are a guess: {touching}."
            " Scan them apart."
        )
    if pieces.left_out:
        sentences.append("**Left out**, as not the size of a piece: {left_out}.")
    if first.blank:
        sentences.append("Blank strips, which could go anywhere and were set aside: {n_blank}.")
    if first.undecided:
        sentences.append(
            "Cuts between rows that do not settle which face is up below them: {n_undecided}. Read"
            " across each dashed line, and where the text does not carry on, `flip` the rows below."
        )
    return sentences


def state_assumptions(result: Reassembly) -> None:
    """Show a table of what was given, and what was worked out."""
    bag = result.bag
    pages = result.pages
    first = pages[0]
    answers = {
        "Pages": _word_count(len(pages), given=bag.n_pages),
        "Faces": "two, paired by name" if bag.pieces.backs else "one",
        "Rows": _word_count(len(first.layout), given=bag.n_rows),
        "Pieces in a row": listed(sorted({len(row) for page in pages for row in page.layout})),
        "Cut out of a background": "yes" if bag.pieces.cut_out else "no",
        "Blank strips set aside": listed(first.blank),
        "Turned upside down": listed(name for page in pages for name in page.turned),
        "The page's way up": _word_way_up(pages),
    }
    if bag.pieces.backs:
        answers["Rows whose face is undecided"] = listed(
            f"row {row + 1} (with {first.layout[row][0]})" for row in first.undecided
        )
    table = pd.Series(answers).rename_axis("Question").to_frame("Answer")
    state_table("assumed", table, "What was made of the {pieces} pieces.", pieces=len(bag.pieces))


def _word_count(count: int, *, given: int | None) -> str:
    return f"{count}, as given" if given else f"{count}, worked out"


def _word_way_up(pages: list[Page]) -> str:
    unconfirmed = [number for number, page in enumerate(pages, 1) if not page.way_up_known]
    if not unconfirmed:
        return "confirmed by its letters"
    which = f" (page {listed(unconfirmed)})" if len(pages) > 1 else ""
    return f"undecided: as most pieces were given{which}"


def state_weakest_joins(result: Reassembly) -> None:
    """Show a table of the least confident joins."""
    joins = _joins_table(result.pages)[["left", "right", "confidence"]]
    weakest = joins.sort_values("confidence", kind="stable").head(N_WEAKEST)
    state_table(
        "weakest",
        weakest.set_axis(range(1, len(weakest) + 1)).rename_axis("Rank"),
        "The least confident joins. `joins.csv` has them all.",
        columns={"Left": "{left}", "Right": "{right}", "Confidence": "{confidence:.2f}"},
        tolerance={"confidence": 0.01},
    )


def state_corrections(bag: Bag) -> None:
    """List the corrections that a person gave, if there are any."""
    corrections = bag.corrections.in_words()
    if corrections:
        state("Interventions in this run: {interventions}.", interventions=listed(corrections))


def save_tables(result: Reassembly) -> None:
    """Save `layout.csv`, `joins.csv` and, for one page of strips, `features.csv`."""
    line = "page" if len(result.pages) > 1 else "row of the page"
    about = f"A line of names for each {line}, with no header."
    save("layout.csv", _layout_table(result.pages), about, header=False)

    about = "Every join, with its confidence, and whether it seems to span a gap."
    save("joins.csv", _joins_table(result.pages), about)

    if result.features is not None:
        about = (
            "The ink down each strip's edges, as `features` for `shreds/matching`,"
            " `shreds/optimisation` or `shreds/robustness`. Their cosine is cruder than this"
            " chapter's score, and on real scans it misses many joins."
        )
        save("features.csv", strips_table(result.features), about)


def _layout_table(pages: list[Page]) -> pd.DataFrame:
    """Return every row of every page. Short ones end in empty cells, as pandas requires."""
    width = max(page.n_columns for page in pages)
    rows = [row for page in pages for row in page.layout]
    return pd.DataFrame([row + [""] * (width - len(row)) for row in rows])


def _joins_table(pages: list[Page]) -> pd.DataFrame:
    return pd.DataFrame(
        {**join._asdict(), "page": number, "gap": join in page.gaps}
        for number, page in enumerate(pages, 1)
        for join in page.joins
    )


def _guessed_pages(result: Reassembly) -> list[int]:
    return [number for number, page in enumerate(result.pages, 1) if page.undecidable]


def _count_joins(result: Reassembly) -> int:
    return sum(len(page.joins) for page in result.pages)


def _count_gaps(result: Reassembly) -> int:
    return sum(len(page.gaps) for page in result.pages)


def _count_short_rows(page: Page) -> int:
    return sum(len(row) < page.n_columns for row in page.layout)
