"""Read a chapter's parameters cell, and check a reader's values against it."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import yaml
from nbformat import NotebookNode
from pydantic import ConfigDict, TypeAdapter, ValidationError

from triptych import InputError
from triptych.errors import unknown
from triptych.runner.catalogue import has_tag

Schema = dict[str, Any]

_NOUNS = {
    "boolean": "true or false",
    "directory-path": "a folder",
    "file-path": "a file",
    "integer": "a whole number",
    "null": "none",
    "number": "a number",
    "string": "text",
}
_ALL_VALUES: dict[str, list[Any]] = {"boolean": [True, False], "null": [None]}
_PATHS = ("file-path", "directory-path", "path")

_RANGE = re.compile(r"\s*(?P<first>\d{1,18})\.\.(?P<last>\d{1,18})\s*")  # 0..9
_QUOTED_OR_LIST_ITEM = re.compile(r"""(^|,)\s*["'\[]""")
_WHOLE_WITH_EXPONENT = re.compile(r"\d+[eE]\d\d?")  # 1e3
#: What Python makes of the bytes of an argument or a file's name that are not UTF-8.
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Parameter:
    """One annotated literal of a parameters cell, with the comment beside it."""

    name: str
    default: Any
    help: str
    adapter: TypeAdapter[Any]

    @property
    def allowed(self) -> str:
        """What the annotation allows, in words."""
        return _describe(self.adapter.json_schema())

    @property
    def suffixes(self) -> list[str]:
        """The types of file that the chapter reads in a folder, if `holding` names any."""
        parts = _parts(self.adapter.json_schema())
        return [suffix for part in parts for suffix in part.get("suffixes", ())]

    @property
    def choices(self) -> list[Any]:
        """Every value that is allowed, if they are few enough to choose from; or else none."""
        found: list[Any] = []
        for kind, option in _options(self.adapter.json_schema()).items():
            values = option.get("enum") or _ALL_VALUES.get(kind)
            if not values:
                return []
            found += values
        return found

    @property
    def takes_paths(self) -> bool:
        return any(part.get("format") in _PATHS for part in _parts(self.adapter.json_schema()))

    def is_default(self, value: Any) -> bool:
        default = self.adapter.dump_python(self.default, mode="json", warnings=False)
        return bool(value == default)

    def parse(self, given: Any) -> Any:
        """Return what `given` means for this parameter's type, as a JSON value."""
        check_text(str(given))
        try:
            shaped = _shape(given, self.adapter.json_schema())
            value = self.adapter.validate_python(shaped)
        except (ValidationError, yaml.YAMLError):
            raise self._refusal(given) from None
        return self.adapter.dump_python(value, mode="json")

    def path_texts(self, given: Any) -> list[str]:
        """Return the paths that `given` names, as they are spelt, without looking for them."""
        if not self.takes_paths:
            return []
        check_text(str(given))
        try:
            shaped = _shape(given, self.adapter.json_schema())
        except yaml.YAMLError:
            raise self._refusal(given) from None
        if shaped is None:
            return []
        texts = shaped if isinstance(shaped, list) else [shaped]
        if not all(isinstance(text, str) and "\0" not in text for text in texts):
            raise self._refusal(given)
        return texts

    def _refusal(self, given: Any) -> InputError:
        return InputError(f"{self.name} must be {self.allowed}; {given!r} is not.")

    def split(self, text: str) -> Sequence[Any]:
        """Return the values that `--vary` lists: `a,b`, `0..9`, or YAML items if any is a list."""
        takes_numbers = _options(self.adapter.json_schema()).keys() & {"integer", "number"}
        span = _RANGE.fullmatch(text)
        values: Sequence[Any]
        if span and takes_numbers:
            values = range(int(span["first"]), int(span["last"]) + 1)
        elif _QUOTED_OR_LIST_ITEM.search(text):
            try:
                values = yaml.load(f"[{text}]", _TextLoader)
            except yaml.YAMLError:
                raise InputError(f"Check the brackets and quotation marks in {text!r}.") from None
        else:
            items = [item.strip() for item in text.split(",")]
            values = [None if item == "null" else item for item in items if item]
        if not values:
            raise InputError(f"--vary {self.name} lists no value. Write them as 1,2,3 or 1..3.")
        return values

    def paths(self, value: Any) -> list[Path]:
        """Return the reader's files and folders that a parsed value names."""
        typed = self.adapter.validate_python(value)
        return [x for x in (typed if isinstance(typed, list) else [typed]) if isinstance(x, Path)]


def check_text(text: str) -> None:
    """Refuse a value or a file's name whose bytes are not UTF-8, which no report could hold."""
    if _SURROGATE.search(text):
        shown = _SURROGATE.sub("?", text)
        raise InputError(f"The name {shown} is not UTF-8 text. Rename the file, or type it again.")


def parameters(notebook: NotebookNode) -> dict[str, Parameter]:
    """Return a notebook's parameters, without running the chapter.

    papermill reads a parameter only from one line, `name: Type = value  # help`, and drops it if
    the type holds a call, a quotation mark or `|`, or if the help holds `=`. So the types get
    plain names in a cell of their own, tagged `ranges`.
    """
    source = _parameters_source(notebook)
    types: dict[str, Any] = {}
    exec("\n".join(cell.source for cell in notebook.cells if has_tag(cell, "ranges")), types)
    found = [_read_parameter(node, source, types) for node in ast.parse(source).body]
    return {parameter.name: parameter for parameter in found}


def declared_defaults(notebook: NotebookNode) -> dict[str, Any]:
    """Return each parameter's default. This runs none of the notebook, so it may be anyone's."""
    return {
        ast.unparse(node.target): ast.literal_eval(node.value)
        for node in ast.parse(_parameters_source(notebook)).body
        if isinstance(node, ast.AnnAssign) and node.value
    }


def _parameters_source(notebook: NotebookNode) -> str:
    cells = [cell for cell in notebook.cells if has_tag(cell, "parameters")]
    if len(cells) != 1:
        raise ValueError(f"A chapter has one cell tagged 'parameters', not {len(cells)}.")
    return str(cells[0].source)


def _read_parameter(node: ast.stmt, source: str, types: dict[str, Any]) -> Parameter:
    """Return the parameter that one statement of `source` declares, with one of `types`."""
    if not (isinstance(node, ast.AnnAssign) and node.value and node.lineno == node.end_lineno):
        raise ValueError(f"Not an annotated literal on one line: {ast.unparse(node)}")
    line = source.encode().splitlines()[node.lineno - 1]  # ast counts columns in bytes
    comment = line[node.end_col_offset :].decode()
    annotation = eval(ast.unparse(node.annotation), types)
    return Parameter(
        name=ast.unparse(node.target),
        default=ast.literal_eval(node.value),
        help=comment.strip("# "),
        adapter=TypeAdapter(annotation, config=ConfigDict(allow_inf_nan=False)),
    )


def parse_values(known: Mapping[str, Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return a reader's values as their parameters' types, or refuse the first that is wrong."""
    for name in given:
        if name not in known:
            raise unknown("parameter", str(name), known)
    return {name: known[name].parse(value) for name, value in given.items()}


class _TextLoader(yaml.SafeLoader):
    """YAML whose scalars stay text, so that the parameter's type decides what `007` or `no` is."""

    # Only null is still recognised. PyYAML files each pattern under a value's first character.
    yaml_implicit_resolvers: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        first: [("tag:yaml.org,2002:null", re.compile(r"^(?:~|null|)$"))]
        for first in ("~", "n", "")
    }


def read_values(path: Path) -> dict[str, Any]:
    """Return the names and values in a YAML file of parameters."""
    try:
        with path.open("rb") as file:
            values = yaml.load(file, _TextLoader) or {}
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read parameters from {path}: {error}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold lines of the form 'name: value'.")
    return values


def as_argument(value: Any) -> str:
    """Return a value as a reader types it after `-p NAME`."""
    if isinstance(value, list):
        one_line = yaml.safe_dump(value, default_flow_style=True, allow_unicode=True, width=1e9)
        return one_line.strip()
    return value if isinstance(value, str) else str(value).lower()


def _options(schema: Schema) -> dict[str, Schema]:
    """Return the alternatives that a schema allows, by their JSON type."""
    return {option.get("type"): option for option in schema.get("anyOf", [schema])}


def _parts(schema: Schema) -> Iterator[Schema]:
    """Yield a schema, its alternatives and its items, and theirs."""
    yield schema
    for option in schema.get("anyOf", ()):
        yield from _parts(option)
    if "items" in schema:
        yield from _parts(schema["items"])


def _shape(given: Any, schema: Schema) -> Any:
    """Read the spellings that pydantic does not: lists, choices, `none`, `1e3` as an integer."""
    options = _options(schema)
    if isinstance(given, str):
        given = _read_text(given, options)
    if isinstance(given, list) and "array" in options:
        item_schema = options["array"].get("items", {})
        return [_shape(item, item_schema) for item in given]
    return given


def _read_text(text: str, options: dict[str, Schema]) -> Any:
    """Return what `text` spells among a type's `options`, or else the text itself."""
    takes_any_text = options.get("string") == {"type": "string"}
    if "null" in options and not takes_any_text and text.lower() in ("none", "null"):
        return None
    if "integer" in options and _WHOLE_WITH_EXPONENT.fullmatch(text):
        return int(float(text))
    for option in options.values():
        for choice in option.get("enum", ()):
            if str(choice).lower() == text.lower():
                return choice
    if "array" not in options:
        return text
    if text.lstrip().startswith("["):
        return yaml.load(text, _TextLoader)
    return [item.strip() for item in text.split(",")] if text else []


def _describe(schema: Schema) -> str:
    """Return what a schema allows, in words."""
    if "anyOf" in schema:
        return ", or ".join(map(_describe, schema["anyOf"]))
    if "enum" in schema:
        return "one of " + ", ".join(map(str, schema["enum"]))
    if schema["type"] == "array":
        item_schema = schema.get("items") or schema["prefixItems"][0]
        return f"{_describe_list(schema)}, each {_describe(item_schema)}"
    noun = _NOUNS[schema.get("format") or schema["type"]]
    if "minimum" in schema:
        return f"{noun} from {schema['minimum']} to {schema['maximum']}"
    return noun


def _describe_list(schema: Schema) -> str:
    """Return how long a list may be, in words.

    >>> _describe_list({"minItems": 1}), _describe_list({"minItems": 1, "maxItems": 3})
    ('a list of at least 1', 'a list of 1 to 3')
    """
    least = schema.get("minItems", 0)
    most = schema.get("maxItems")
    if not most:
        return f"a list of at least {least}" if least else "a list"
    if least == most:
        return f"a list of {least}"
    return f"a list of {least} to {most}"
