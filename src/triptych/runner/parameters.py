"""Read a chapter's parameters cell, and check a reader's values against it."""

import ast
import re
from collections.abc import Mapping, Sequence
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
        return _suffixes(self.adapter.json_schema())

    def is_default(self, value: Any) -> bool:
        return bool(value == self.adapter.dump_python(self.default, mode="json", warnings=False))

    def parse(self, given: Any) -> Any:
        """Return what `given` means for this parameter's type, as a JSON value."""
        check_text(str(given))
        try:
            value = self.adapter.validate_python(_shape(given, self.adapter.json_schema()))
        except (ValidationError, yaml.YAMLError):
            raise InputError(f"{self.name} must be {self.allowed}; {given!r} is not.") from None
        return self.adapter.dump_python(value, mode="json")

    def split(self, text: str) -> Sequence[Any]:
        """Return the values that `--vary` lists: `a,b`, `0..9`, or YAML items if any is a list."""
        span = re.fullmatch(r"\s*(\d{1,18})\.\.(\d{1,18})\s*", text)
        items = filter(None, map(str.strip, text.split(",")))
        values: Sequence[Any] = [None if item == "null" else item for item in items]
        if span and _options(self.adapter.json_schema()).keys() & {"integer", "number"}:
            values = range(int(span[1]), int(span[2]) + 1)
        elif re.search(r"""(^|,)\s*["'\[]""", text):
            try:
                values = yaml.load(f"[{text}]", _TextLoader)
            except yaml.YAMLError:
                raise InputError(f"Check the brackets and quotation marks in {text!r}.") from None
        if not values:
            raise InputError(f"--vary {self.name} lists no value. Write them as 1,2,3 or 1..3.")
        return values

    def paths(self, value: Any) -> list[Path]:
        """Return the reader's files and folders that a parsed value names."""
        typed = self.adapter.validate_python(value)
        return [x for x in (typed if isinstance(typed, list) else [typed]) if isinstance(x, Path)]


def check_text(text: str) -> None:
    """Refuse a value or a file's name whose bytes are not UTF-8, which no report could hold."""
    if (shown := re.sub("[\ud800-\udfff]", "?", text)) != text:
        raise InputError(f"The name {shown} is not UTF-8 text. Rename the file, or type it again.")


def parameters(notebook: NotebookNode) -> dict[str, Parameter]:
    """Return a notebook's parameters, without running the chapter.

    papermill reads a parameter only from one line, `name: Type = value  # help`, and drops it if
    the type holds a call, a quotation mark or `|`, or if the help holds `=`. So the types get
    plain names in a cell of their own, tagged `ranges`.
    """
    cells = [cell for cell in notebook.cells if has_tag(cell, "parameters")]
    if len(cells) != 1:
        raise ValueError(f"A chapter has one cell tagged 'parameters', not {len(cells)}.")
    types: dict[str, Any] = {}
    exec("\n".join(cell.source for cell in notebook.cells if has_tag(cell, "ranges")), types)
    lines = cells[0].source.encode().splitlines()  # ast counts columns in bytes
    found = {}
    for node in ast.parse(cells[0].source).body:
        if not (isinstance(node, ast.AnnAssign) and node.value and node.lineno == node.end_lineno):
            raise ValueError(f"Not an annotated literal on one line: {ast.unparse(node)}")
        comment = lines[node.lineno - 1][node.end_col_offset :].decode().strip("# ")
        annotation = eval(ast.unparse(node.annotation), types)
        adapter = TypeAdapter(annotation, config=ConfigDict(allow_inf_nan=False))
        name = ast.unparse(node.target)
        found[name] = Parameter(name, ast.literal_eval(node.value), comment, adapter)
    return found


def parse_values(known: Mapping[str, Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return a reader's values as their parameters' types, or refuse the first that is wrong."""
    for name in given:
        if name not in known:
            raise unknown("parameter", str(name), known)
    return {name: known[name].parse(value) for name, value in given.items()}


class _TextLoader(yaml.SafeLoader):
    """YAML whose scalars stay text, so that the parameter's type decides what `007` or `no` is."""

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
        return yaml.safe_dump(value, default_flow_style=True, allow_unicode=True, width=1e9).strip()
    return value if isinstance(value, str) else str(value).lower()


def _options(schema: Schema) -> dict[str, Schema]:
    return {option.get("type"): option for option in schema.get("anyOf", [schema])}


def _suffixes(schema: Schema) -> list[str]:
    found = list(schema.get("suffixes", ()))
    for option in schema.get("anyOf", ()):
        found += _suffixes(option)
    if "items" in schema:
        found += _suffixes(schema["items"])
    return found


def _shape(given: Any, schema: Schema) -> Any:
    """Read the spellings that pydantic does not: lists, choices, `none`, `1e3` as an integer."""
    options = _options(schema)
    if isinstance(given, str):
        free_text = options.get("string") == {"type": "string"}
        if "null" in options and not free_text and given.lower() in ("none", "null"):
            return None
        if "integer" in options and re.fullmatch(r"\d+[eE]\d\d?", given):
            return int(float(given))
        for choice in (choice for option in options.values() for choice in option.get("enum", ())):
            if str(choice).lower() == given.lower():
                return choice
        if "array" in options and given.lstrip().startswith("["):
            given = yaml.load(given, _TextLoader)
        elif "array" in options:
            given = [item.strip() for item in given.split(",")] if given else []
    if isinstance(given, list) and "array" in options:
        return [_shape(item, options["array"].get("items", {})) for item in given]
    return given


def _describe(schema: Schema) -> str:
    if "anyOf" in schema:
        return ", or ".join(map(_describe, schema["anyOf"]))
    if "enum" in schema:
        return "one of " + ", ".join(map(str, schema["enum"]))
    if schema["type"] == "array":
        items = schema.get("items") or schema["prefixItems"][0]
        low, high = schema.get("minItems", 0), schema.get("maxItems")
        count = f" of {low}" + (f" to {high}" if high != low else "") if high else ""
        return f"a list{count or (f' of at least {low}' if low else '')}, each {_describe(items)}"
    limits = f" from {schema['minimum']} to {schema['maximum']}" if "minimum" in schema else ""
    return _NOUNS[schema.get("format") or schema["type"]] + limits
