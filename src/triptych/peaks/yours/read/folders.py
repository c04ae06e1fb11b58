"""Join snapshots that are kept apart by setting: the files of a folder, or an archive's arrays."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triptych import InputError
from triptych.errors import in_file
from triptych.peaks.finders.snapshots import MAX_BITS
from triptych.peaks.grid import Floats
from triptych.peaks.yours.read.arrays import array_shapes, read_arrays
from triptych.peaks.yours.read.columns import PARAMETER, Columns, plain
from triptych.peaks.yours.read.settings import one_or_many
from triptych.peaks.yours.read.spins import LIMITS, open_samples, take_spins, wide_arrays
from triptych.report import listed

#: The types of file that are read in a folder. The chapter's `holding` repeats them.
SUFFIXES = (".csv", ".dat", ".gz", ".npy", ".npz", ".tsv", ".txt")

#: A word, and the number after it, as in T=2.25, h_-0.5 or beta0p44.
_NUMBER = re.compile(
    r"(?P<word>[^\W\d_]*)(?P<gap>[=_ ]*)(?P<minus>-?)"
    r"(?P<digits>\d+(?:[.,p]\d+)?(?:e[-+]?\d+(?![\d.]))?)"
)
#: After one of these words, a whole number only tells apart the files of one setting.
_COUNTER = "(seed|run|rep|replica|sample|step|sweep|i|id|idx|index|part|batch|conf|config|spin)s?"


@dataclass(frozen=True, eq=False, kw_only=True)
class _Part:
    name: str
    spins: NDArray[Any]
    #: The file's own parameters and counts, by name.
    columns: dict[str, Floats]


def is_in_parts(path: Path) -> bool:
    """Say whether this is a folder, or an .npz file with an array for each setting."""
    if path.is_dir():
        return True
    names = wide_arrays(array_shapes(path)) if path.suffix.lower() == ".npz" else []
    return len(names) > 2 and len({_template(name) for name in names}) == 1


def join_parts(
    path: Path, shape: Sequence[int] | None, table_options: dict[str, Any]
) -> tuple[Columns, list[int]]:
    """Return the parts as one file's columns, and how many samples each part gave.

    Parts are in the order of the numbers in their names. Unless they hold their own parameters,
    those numbers are the parameters.
    """
    if path.is_dir():
        files, ignored = choose_files(path)
        found = _read_files(files, shape, table_options)
    else:
        names = sorted(wide_arrays(array_shapes(path)), key=_in_order)
        arrays = read_arrays(path, lambda name: MAX_BITS if name in names else 0)
        ignored = [name for name in arrays if name not in names]
        found = (_Part(name=name, spins=arrays[name], columns={}) for name in names)
    parts = list(found)

    spins = [_as_snapshots(part, shape) for part in parts]
    for part, array in zip(parts, spins, strict=True):
        if array.shape[1:] != spins[0].shape[1:] or part.columns.keys() != parts[0].columns.keys():
            raise InputError(
                f"{part.name} and {parts[0].name} differ in their columns, or in the size of a "
                "snapshot. Keep each size in a folder of its own, and give those as `sizes`."
            )
    lengths = [len(array) for array in spins]
    joined = {
        name: np.concatenate([np.broadcast_to(p.columns[name], len(p.spins)) for p in parts])
        for name in parts[0].columns
    }
    columns = Columns(path, joined | {"bits": np.concatenate(spins)}, LIMITS)
    add_parameters(columns, [part.name for part in parts], lengths)
    columns.arrays |= dict.fromkeys(ignored)
    return columns, lengths


def add_parameters(columns: Columns, names: list[str], lengths: list[int]) -> None:
    """Take the parameters from the names of the parts, unless the parts held their own."""
    if columns.has_parameter():
        return
    for axis, (word, values) in enumerate(_parameters_in(names)):
        columns.arrays[word or f"lambda{axis}"] = values.repeat(lengths)
        columns.adopt(f"lambda{axis}", word or f"lambda{axis}")


def choose_files(folder: Path) -> tuple[list[Path], list[str]]:
    """Return the files whose names differ only in their numbers, and the names of the others.

    Of several such families, the one with the most bytes is taken.
    """
    families = defaultdict(list)
    for file in folder.iterdir():
        if file.is_file() and file.suffix.lower() in SUFFIXES and not file.name.startswith("."):
            families[_template(file.name)].append(file)
    large = [files for files in families.values() if len(files) > 2]
    if not large:
        raise InputError(
            "a folder needs a file for each of three or more settings, with names such as "
            f"T=2.25.npy that differ only in their numbers. It may hold {listed(SUFFIXES)} files, "
            "and its subfolders are not read."
        )
    chosen = max(large, key=lambda files: sum(file.stat().st_size for file in files))
    others = [file.name for files in families.values() if files is not chosen for file in files]
    return sorted(chosen, key=lambda file: _in_order(file.name)), sorted(others)


def _read_files(
    files: list[Path], shape: Sequence[int] | None, table_options: dict[str, Any]
) -> Iterator[_Part]:
    n_values = 0
    for file in files:
        with in_file(file):
            columns = open_samples(file, table_options)
            spins = take_spins(columns, shape)
            own = {
                spelling: columns.numbers(name).ravel()
                for name, spelling in columns.spelling.items()
                if re.fullmatch(f"{PARAMETER}|count", name)
            }
            if any(len(values) not in (1, len(spins)) for values in own.values()):
                raise InputError(f"{listed(own)} needs one value, or one for each sample.")
        n_values += spins.size
        if n_values > MAX_BITS:
            raise InputError(f"its files hold over the limit of {MAX_BITS:,} spins in all.")
        yield _Part(name=file.name, spins=spins, columns=own)


def _as_snapshots(part: _Part, shape: Sequence[int] | None) -> NDArray[Any]:
    """Return a part's spins with the samples first. A part may be one snapshot."""
    spins = part.spins
    if shape and spins.size == prod(shape):
        return spins.reshape(1, *shape)
    if not shape and not part.columns and len(set(spins.shape)) == 1:
        raise one_or_many(f"{part.name} may be", spins.shape)
    return spins


def _parameters_in(names: list[str]) -> list[tuple[str, Floats]]:
    """Return the word and values of each number in the names that is a parameter."""
    varying = []
    for matches in zip(*(_NUMBER.finditer(name) for name in names), strict=True):
        # In T-2.0, a hyphen that every name has is no minus sign.
        is_hyphen = all(match["minus"] and not match["gap"] for match in matches)
        values = np.array([_value(match, is_signed=not is_hyphen) for match in matches])
        if np.ptp(values):
            varying.append((matches[0]["word"], values))
    if len(varying) == 1:
        return varying

    has_decimals = any((values % 1).any() for _, values in varying)
    settings = []
    for word, values in varying:
        may_count = re.fullmatch(_COUNTER, plain(word)) if word else has_decimals
        if (values % 1).any() or not may_count:
            settings.append((word, values))
    if not settings or len(settings) > 2 or not all(word for word, _ in settings[1:]):
        raise InputError(
            f"it is not clear which number in {names[0]} is the parameter. Name the files as in "
            "T=2.25_run3.npy."
        )
    return settings


def _value(match: re.Match[str], *, is_signed: bool = True) -> float:
    size = float(re.sub("[,p]", ".", match["digits"]))
    return -size if match["minus"] and is_signed else size


def _template(name: str) -> str:
    return _NUMBER.sub(r"\g<word>#", name).casefold()


def _in_order(name: str) -> list[float]:
    return [_value(match, is_signed=bool(match["gap"])) for match in _NUMBER.finditer(name)]
