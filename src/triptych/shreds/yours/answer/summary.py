"""The answer with which a report on a reader's pictures opens."""

import mimetypes
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from triptych.report import counted, listed, state
from triptych.shreds.images.page import Page
from triptych.shreds.yours.analyse import Reassembly

#: Endings of pictures that are not read, among them cameras' raw files.
OTHER_PICTURES = (
    *(".avif", ".djvu", ".gif", ".j2k", ".jfif", ".jp2", ".jxl", ".pbm", ".pcx", ".pgm", ".pnm"),
    *(".ppm", ".psd", ".tga", ".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".rw2"),
)


def state_answer(result: Reassembly) -> None:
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
        unused=listed((f"{share:.0%} of {name}" for name, share in pieces.unused.items()), most=5),
        empty=listed(pieces.empty, most=5),
        unread=_word_kinds(pieces.unread),
        chads=result.are_chads,
        several_pages=result.is_several_pages,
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
    pieces = result.bag.pieces
    sentences = []
    if pieces.unused:
        sentences.append(
            "**Something on a sheet is in no piece, so the result may be incomplete:** {unused}. If"
            " it is paper, lay every piece apart from the others, and wholly on the sheet."
        )
    if any(map(_may_be_picture, pieces.unread)):
        sentences.append("**The folder has pictures in a format that is not read.**")
    if result.are_chads:
        return [
            "**These seem to be chads from a cross-cut shredder, which are not reassembled.**"
            " Print runs off their ends, and they make neither whole strips nor a grid.",
            *sentences,
        ]
    if result.is_several_pages:
        sentences.append(
            "**These pieces seem to be from more than one page, and only strips are sorted into"
            " pages.** Together they have the shape or the margins of several. Unless they are from"
            " one long sheet, give each page's pieces in a run of their own."
        )
    if _guessed_pages(result):
        which = " page {guessed}" if is_many else ""
        sentences.append(f"**The edges cannot decide{which}, so the order is a guess.**")
    if 2 * len(result.doubtful) > _count_joins(result):
        what = "these pages" if is_many else "this page"
        sentences.append(f"**Most joins are doubtful, so do not trust {what}.**")
    return sentences


def _outcome(result: Reassembly) -> list[str]:
    """Return the templates for what was made, and for its doubtful joins."""
    if result.are_chads:
        return ["What is shown of the {pieces} pieces of {whose} is only a guess at neighbours."]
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
    if _count_gaps(result) and not result.are_chads:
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
    if pieces.empty:
        sentences.append("Nothing was found on {empty}.")
    if pieces.unread:
        sentences.append("Also in the folder, and not read: {unread}.")
    if first.blank:
        sentences.append("Blank strips, which could go anywhere and were set aside: {n_blank}.")
    is_unsure_way_up = any(not page.way_up_known for page in result.pages)
    if is_unsure_way_up and not (pieces.backs or result.bag.upright or result.are_chads):
        sentences.append("The print does not show which way is up, so a page may be upside down.")
    if first.undecided:
        sentences.append(
            "Cuts between rows that do not settle which face is up below them: {n_undecided}. Read"
            " across each dashed line, and where the text does not carry on, `flip` the rows below."
        )
    return sentences


def _word_kinds(names: Sequence[str]) -> str:
    """Count files by their type. Their names, and an unknown ending, may be private."""
    kinds = Counter(map(_kind, names))
    return listed(counted(count, kind) for kind, count in sorted(kinds.items()))


def _kind(name: str) -> str:
    if name.endswith("/"):
        return "subfolder"
    is_known = _may_be_picture(name) or mimetypes.guess_type(name)[0]
    return f"{Path(name).suffix.lower()} file" if is_known else "other file"


def _may_be_picture(name: str) -> bool:
    return not name.endswith("/") and Path(name).suffix.lower() in OTHER_PICTURES


def _guessed_pages(result: Reassembly) -> list[int]:
    return [number for number, page in enumerate(result.pages, 1) if page.undecidable]


def _count_joins(result: Reassembly) -> int:
    return sum(len(page.joins) for page in result.pages)


def _count_gaps(result: Reassembly) -> int:
    return sum(len(page.gaps) for page in result.pages)


def _count_short_rows(page: Page) -> int:
    return sum(len(row) < page.n_columns for row in page.layout)
