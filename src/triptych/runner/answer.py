"""A run's answer in words, and how its results stand to the book's."""

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

from triptych.runner.catalogue import claims, has_tag, statements
from triptych.runner.parameters import parameters


def answer(notebook: NotebookNode) -> str:
    """Return a chapter's answer, in Markdown."""
    said = statements(cell for cell in notebook.cells if has_tag(cell, "answer"))
    return "\n\n".join(statement.markdown for statement in said if statement.kind == "sentence")


def plain(markdown: str) -> list[str]:
    r"""Return the paragraphs of some Markdown as a terminal shows them.

    >>> plain("It is **right** in $95\\%$ of `cases`.\n\n- So is a\\_b.")
    ['It is right in 95% of cases.', 'So is a_b.']
    """
    blocks = MarkdownIt("commonmark").use(dollarmath_plugin).parse(markdown)
    return ["".join(map(_plain_text, block.children)) for block in blocks if block.children]


def _plain_text(token: Token) -> str:
    if token.type == "html_inline":
        return ""
    if token.type == "softbreak":
        return " "
    text = token.content
    if token.type == "math_inline":
        text = text.replace("\\", "")
    # A reader's own words may hold control characters, which a terminal would obey.
    return "".join(filter(str.isprintable, text))


def agreement(book: NotebookNode, rerun: NotebookNode) -> dict[str, bool]:
    """Return, for each result of either notebook but timings, whether the two agree on it."""
    old = claims(book)
    new = claims(rerun)
    settings = parameters(book)
    return {
        name: name in old and name in new and old[name].agrees_with(new[name])
        for name, claim in (old | new).items()
        if name not in settings and not claim.machine_dependent
    }


def summary(agrees: dict[str, bool]) -> str:
    """Return an `agreement` as a sentence.

    >>> summary({"accuracy": False, "n_rows": True})
    '1 of 2 results differs from the book.'
    """
    n_different = len(agrees) - sum(agrees.values())
    if not n_different:
        return f"All {len(agrees)} results agree with the book, within their tolerances."
    verb = "differs" if n_different == 1 else "differ"
    return f"{n_different} of {len(agrees)} results {verb} from the book."
