"""Read arrays from text, or from NumPy's files, which are loaded once their headers have passed."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from tokenize import TokenError
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

from triptych import InputError
from triptych.errors import in_file
from triptych.tables import MAX_BYTES

MAX_UNPACKED = 2_000_000_000

_DAMAGE = OSError, EOFError, ValueError, RuntimeError, TokenError, BadZipFile, zlib.error
_NOT_SOUND = "this is not a sound .npz file ({}). Use numpy.savez."
_NUMBER = re.compile(r"[-+]?(\d{1,9}\.?|\d*\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_BIT_STRING = re.compile("[01]{2,}")


def array_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    """Return the shape of each array of numbers or text in an .npz file, and load none."""
    with in_file(path), _refusing_damage(_NOT_SOUND), ZipFile(path) as zipped:
        members = [name for name in zipped.namelist() if name.endswith(".npy")]
        headers = {name.removesuffix(".npy"): _read_header(zipped.open(name)) for name in members}
    return {name: shape for name, (shape, dtype) in headers.items() if dtype.kind in "biufSU"}


def read_arrays(path: Path, limit: Callable[[str], int]) -> dict[str, Any]:
    """Return each array by name, or None for one whose `limit` on its number of values is 0."""
    with in_file(path), _refusing_damage(_NOT_SOUND), ZipFile(path) as zipped:
        names = [name.removesuffix(".npy") for name in zipped.namelist() if name.endswith(".npy")]
        wanted = [name for name in names if limit(name)]
        sizes = [_checked_size(zipped.open(f"{name}.npy"), name, limit(name)) for name in wanted]
        if sum(sizes) > MAX_UNPACKED:
            raise InputError(
                f"its arrays unpack to over the limit of {MAX_UNPACKED // 10**9} GB. "
                "Save bits as numpy.uint8, or use a part of the data."
            )
        arrays: dict[str, Any] = dict.fromkeys(names)
        for name in wanted:
            with zipped.open(f"{name}.npy") as member:
                arrays[name] = npy.read_array(member)
        return arrays


def read_matrix(path: Path, most: int) -> np.ndarray | None:
    """Return the array in an .npy file, or in a text file of spins with no header, or else None."""
    with in_file(path), _refusing_damage("this cannot be read as an array of numbers ({})."):
        if path.suffix.lower() == ".npy":
            _checked_size(path.open("rb"), path.name, most)
            return np.load(path, mmap_mode="r")
        with unzipped(path) as text:
            return _read_spin_lines(text)


@contextmanager
def unzipped(path: Path) -> Iterator[Path]:
    """Yield a file that is within the limit on text, as it is or unpacked from .gz."""
    if path.suffix.lower() != ".gz":
        with in_file(path):
            _check_text_size(path)
            yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.stem)
        with in_file(path, copy=copy):
            with _refusing_damage("this is not a sound .gz file ({})."), gzip.open(path) as packed:
                copy.write_bytes(packed.read(MAX_BYTES + 1))
            _check_text_size(copy)
            yield copy


@contextmanager
def _refusing_damage(message: str) -> Iterator[None]:
    """Turn a library's failure to read a file into an `InputError`, with its reason at `{}`."""
    try:
        yield
    except InputError:  # It is a ValueError too, and already has its own message.
        raise
    except _DAMAGE as error:
        raise InputError(message.format(error)) from None


def _check_text_size(path: Path) -> None:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"its text is over the limit of {MAX_BYTES // 10**6} MB. "
            "Save it as .npy, or use a part of it."
        )


def _read_spin_lines(path: Path) -> np.ndarray | None:
    """Return a text file's bit strings or rows of spins, or None if it is some other table."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [line.strip() for line in islice(file, 100) if line.strip()]
    first = next((line for line in lines if not line.startswith("#")), None)
    if first is None:
        return None
    if _BIT_STRING.fullmatch(first):
        return np.loadtxt(path, str, encoding="utf-8-sig", ndmin=1)

    separator = next((mark for mark in ";," if mark in first), None)
    cells = first.split(separator)
    comments = lines[: lines.index(first)]
    if comments and len(comments[-1].lstrip("#").split(separator)) == len(cells):
        return None  # The comment names the columns.
    cells = [cell.strip() for cell in cells]
    if not cells[-1]:  # Some programs end each line with the separator.
        cells.pop()
    # pandas numbers its columns from 0, and the last number is then no value of a spin.
    below = {
        cell.strip() for line in lines[len(comments) + 1 :][:9] for cell in line.split(separator)
    }
    is_a_header = cells == [str(j) for j in range(len(cells))] and cells[-1] not in below
    has_bit_string = len(cells) <= 3 and any(map(_BIT_STRING.fullmatch, cells))
    if len(cells) < 2 or is_a_header or has_bit_string or not all(map(_NUMBER.fullmatch, cells)):
        return None
    ends_in_separator = first.endswith((",", ";"))
    columns = range(len(cells)) if ends_in_separator else None
    return np.loadtxt(
        path, "f4", delimiter=separator, usecols=columns, encoding="utf-8-sig", ndmin=2
    )


def _read_header(member: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """Return an array's shape and type. This closes `member`."""
    with member:
        head = io.BytesIO(member.read(2**14))
    if npy.read_magic(head) == (1, 0):
        shape, _, dtype = npy.read_array_header_1_0(head)
    else:
        shape, _, dtype = npy.read_array_header_2_0(head)
    return shape, dtype


def _checked_size(member: IO[bytes], name: str, most: int) -> int:
    """Return an array's size in bytes, from its header, or refuse it. This closes `member`."""
    shape, dtype = _read_header(member)
    if dtype.hasobject:
        raise InputError(
            f"{name!r} holds Python objects, which could run code if they were loaded. Save it "
            "as a plain array, with astype(float) or, for bit strings, astype(str)."
        )
    if dtype.kind not in "biufSU":
        raise InputError(f"{name!r} holds values of type {dtype}. Save real numbers.")
    if not 0 < prod(shape) <= most:
        raise InputError(
            f"{name!r} has shape {shape}, and the limit is from 1 to {most:,} values. "
            "Use a coarser grid, or a part of the data."
        )
    return prod(shape) * dtype.itemsize
