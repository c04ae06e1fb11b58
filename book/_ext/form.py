"""A chapter's parameters as a form, made from their types and ranges.

`_static/form.js` checks its values and writes the command. Under `triptych serve`, the server adds
the script that runs it.
"""

import json
import re
from dataclasses import dataclass

from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt
from nbformat import NotebookNode

from _ext.markup import anchor
from triptych import ROOT
from triptych.runner.parameters import Parameter, as_argument, parameters

#: Fewer further parameters than this are not worth a second fold.
_LEAST_FOLDED = 5
_SUGGESTED_RUN = re.compile(r"^triptych run .*", re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class _Field:
    """A parameter as the template shows it. Values are spelt as after `-p`, and none is empty."""

    name: str
    id: str
    text: str
    default: str
    help: str
    allowed: str
    schema: str
    suffixes: str
    choices: list[str]


def form(chapter: str, notebook: NotebookNode) -> str:
    """Return the form as a block of Markdown. A rerun's is filled with its values.

    The main parameters come first: the files, those that the chapter suggests, and those set.
    """
    values = notebook.metadata.triptych.get("parameters", {})
    known = parameters(notebook)
    fields = [
        _field(chapter, parameter, values.get(name, parameter.default))
        for name, parameter in known.items()
    ]
    files = [name for name, parameter in known.items() if parameter.takes_paths]
    with_files = [name for name in known if name.partition("_")[0] in files]  # as test_sheet
    main_names = {*files, *with_files, *_suggested(notebook), *values}
    main = [field for field in fields if field.name in main_names]
    more = [field for field in fields if field.name not in main_names]
    if len(more) < _LEAST_FOLDED or not main:
        main += more
        more = []
    templates = Environment(
        loader=FileSystemLoader(ROOT / "book" / "_templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    html = templates.get_template("form.html").render(
        chapter=chapter, main=main, more=more, is_report="chapter" in notebook.metadata.triptych
    )
    # On one line, since a reader's text could otherwise end the HTML and begin Markdown.
    one_line = " ".join(line.strip() for line in html.splitlines())
    return f"({anchor(chapter, 'parameters')})=\n:::{{div}} parameters\n{one_line}\n:::"


def _suggested(notebook: NotebookNode) -> list[str]:
    """Return the parameters that the commands under "Try it" set."""
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    commands = " ".join(_SUGGESTED_RUN.findall(prose))
    return re.findall(r" -p (\w+)", commands)


def _field(chapter: str, parameter: Parameter, value: object) -> _Field:
    def spelt(value: object) -> str:
        is_unset = value is None or value == parameter.default == []
        return "" if is_unset else as_argument(value)

    return _Field(
        name=parameter.name,
        id=anchor(chapter, f"field-{parameter.name}"),
        text=spelt(value),
        default=spelt(parameter.default),
        help=MarkdownIt("commonmark", {"html": False}).renderInline(parameter.help),
        allowed=parameter.allowed,
        schema=json.dumps(parameter.adapter.json_schema()),
        suffixes=json.dumps(parameter.suffixes),
        choices=[spelt(choice) for choice in parameter.choices],
    )
