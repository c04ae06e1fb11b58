"""A run's values and files, both as the chapter gets them and as its folder records them.

People send a run's folder on. So it names only the files that the run read, and holds no path
that leaves the folder where the reader stood.
"""

import hashlib
import mimetypes
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from triptych import InputError
from triptych.runner.parameters import Parameter, check_text

#: No chapter takes a file this large, and its checksum would hold up the refusal.
MAX_FILE = 2 * 10**9


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The values that a reader gave, with the files and folders among them."""

    values: dict[str, Any]
    #: The same values, with each path as it is recorded.
    shown: dict[str, Any]
    #: How each path among the values is recorded.
    paths: dict[str, str]
    #: The checksum of each file that the chapter reads, by its real path.
    checksums: dict[str, str]
    #: The same, by its recorded path.
    inputs: dict[str, str]
    #: The type of everything else in the reader's folders, by its real path. Never record these.
    ignored: dict[str, str]

    @classmethod
    def of(
        cls,
        known: Mapping[str, Parameter],
        values: Mapping[str, Any],
        names: Mapping[Path, Path] | None = None,
    ) -> Self:
        """Take the checksums of the files in parsed values; `names` is from `short_names`."""
        given = {name: known[name].paths(value) for name, value in values.items()}
        if names is None:
            names = short_names(path for paths in given.values() for path in paths)
        settings = cls(
            values=dict(values), shown=dict(values), paths={}, checksums={}, inputs={}, ignored={}
        )
        for name, paths in given.items():
            for path in paths:
                settings._add(path, names[path], known[name].suffixes)
            if paths:
                texts = [str(names[path]) for path in paths]
                settings.shown[name] = texts if isinstance(values[name], list) else texts[0]
        return settings

    @classmethod
    def of_path(cls, path: Path, recorded_as: Path, suffixes: Sequence[str]) -> Self:
        """Take the checksum of one file, or those of the files in one folder."""
        settings = cls.of({}, {})
        settings._add(path, recorded_as, suffixes)
        return settings

    def _add(self, path: Path, recorded_as: Path, suffixes: Sequence[str]) -> None:
        """Note a file, or each thing in a folder."""
        self.paths[str(path)] = str(recorded_as)
        entries = sorted(path.iterdir()) if path.is_dir() else [path]
        for entry in entries:
            if entry != path and not (has_read_name(entry, suffixes) and entry.is_file()):
                self.ignored[str(entry)] = _type_of(entry)
                continue
            recorded = (recorded_as / entry.relative_to(path)).as_posix()
            check_text(recorded)
            _check_size(entry)
            self.checksums[str(entry)] = checksum(entry)
            self.inputs[recorded] = self.checksums[str(entry)]

    def __or__(self, other: Self) -> Self:
        return type(self)(**{key: mine | vars(other)[key] for key, mine in vars(self).items()})

    def ignored_by_type(self) -> dict[str, int]:
        """Return how many things of each type were ignored, which a report may say."""
        return dict(Counter(self.ignored.values()))

    def without_paths(self, message: str) -> str:
        """Return a message with each of the reader's paths as it is recorded."""
        for path in sorted(self.paths, key=len, reverse=True):
            message = message.replace(path, self.paths[path])
        return message


def short_names(paths: Iterable[Path]) -> dict[Path, Path]:
    """Return the name by which to record each path.

    A path within the current folder stands as it was typed. Any other is cut to its last part,
    with as many folders as tell it from the rest.

    >>> paths = ["/home/me/a/x.csv", "/home/me/b/x.csv", "../client/y.csv", "data/z.csv"]
    >>> [name.as_posix() for name in short_names(map(Path, paths)).values()]
    ['a/x.csv', 'b/x.csv', 'y.csv', 'data/z.csv']
    """
    # Two spellings of one place get one name. `resolve` would reveal where a link leads.
    places = {path: Path(os.path.abspath(path)) for path in paths}  # noqa: PTH100
    within = {place: path for path, place in places.items() if _stays_within(path)}
    endings = {place: _endings(within.get(place, place)) for place in places.values()}
    uses = Counter(ending for own in endings.values() for ending in own)

    def name(place: Path) -> Path:
        if place in within:
            return within[place]
        unique = [ending for ending in endings[place] if uses[ending] == 1]
        if unique:
            return unique[0]
        return "elsewhere" / place.relative_to(place.anchor)  # such as /data/x beside data/x

    return {path: name(place) for path, place in places.items()}


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()


def _stays_within(path: Path) -> bool:
    return not path.anchor and ".." not in path.parts


def _endings(path: Path) -> list[Path]:
    """Return c, b/c and a/b/c for /a/b/c."""
    parts = path.relative_to(path.anchor).parts
    return [Path(*parts[start:]) for start in reversed(range(len(parts)))]


def has_read_name(entry: Path, suffixes: Sequence[str]) -> bool:
    """Return whether a chapter reads a folder's file of this name; no `suffixes` means any type."""
    if entry.name.startswith("."):
        return False
    return not suffixes or entry.suffix.lower() in suffixes


def _type_of(entry: Path) -> str:
    if entry.name.startswith("."):
        return "hidden"
    if entry.is_dir():
        return "subfolder"
    # What follows the last dot of a name may be private too, unless it is a well-known type.
    suffix = entry.suffix.lower()
    return suffix if mimetypes.guess_type(f"file{suffix}")[0] else "other"


def _check_size(file: Path) -> None:
    size = file.stat().st_size
    if size > MAX_FILE:
        raise InputError(
            f"{file} has {size / 1e6:,.0f} MB, and no chapter takes a file of over 500 MB."
            " Give a part of it."
        )
