"""Read arrays from text, or from NumPy's files, which are loaded once their headers have passed."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby, islice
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
_NUMBER = re.compile(r"[-+]?(\d+\.?|\d*\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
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
        head = list(islice(_filled_lines(file), 100))
    n_notes = next((n for n, line in enumerate(head) if not _is_note(line)), len(head))
    if n_notes == len(head):
        return None
    separator = next((mark for mark in ";," if mark in head[-1]), None)
    is_bit_string = _BIT_STRING.fullmatch(head[n_notes]) is not None
    if not is_bit_string and not _is_bare_numbers(head[:n_notes], head[n_notes:], separator):
        return None

    with path.open(encoding="utf-8-sig") as file:
        lines: Iterator[str] = islice(_filled_lines(file), n_notes, None)
        if is_bit_string:
            return np.loadtxt(lines, str, ndmin=1)
        if separator == ";":  # Any comma is then a decimal mark.
            lines = (line.replace(",", ".") for line in lines)
        matrix = np.loadtxt(lines, "f4", delimiter=separator, ndmin=2)
    width = matrix.shape[1]
    is_in_squares = len(matrix) % width == 0 and _first_blocks(path) == [width] * 3
    return matrix.reshape(-1, width, width) if is_in_squares else matrix


def _first_blocks(path: Path) -> list[int]:
    """Return the lengths of the first three blocks of numbers, between blank lines or notes."""
    with path.open(encoding="utf-8-sig") as file:
        blocks = groupby(islice(file, 2000), key=lambda line: _is_note(line.strip()))
        return [len(list(lines)) for is_note, lines in blocks if not is_note][:3]


def _filled_lines(file: IO[str]) -> Iterator[str]:
    """Yield the lines that hold anything, without the separator with which some programs end."""
    return filter(None, (line.strip().rstrip(",;") for line in file))


def _is_note(line: str) -> bool:
    """Say whether a line is a comment, a title or a header, and not mostly numbers."""
    cells = re.split(r"[\s,;]+", line)
    n_numbers = sum(_NUMBER.fullmatch(cell) is not None for cell in cells)
    return line.startswith("#") or n_numbers < 0.7 * len(cells)


def _is_bare_numbers(notes: list[str], lines: list[str], separator: str | None) -> bool:
    """Say whether the lines are rows of spins, with no header among the notes above them."""
    rows = [[cell.strip() for cell in line.split(separator)] for line in lines[:10]]
    cells = rows[0]
    for note in notes:
        n_cells = len(note.lstrip("#").split(separator))
        if n_cells == len(cells) or (n_cells > 1 and separator and not note.startswith("#")):
            return False
    # pandas numbers its columns from 0, and the last number is then no value of a spin.
    whole = [cell for cell in cells if cell.isdecimal()]
    is_counting = len(whole) > 3 and whole == [str(j) for j in range(len(whole))]
    if is_counting and not any(whole[-1] in row[2:] for row in rows[1:]):
        return False
    has_bit_string = len(cells) <= 3 and any(map(_BIT_STRING.fullmatch, cells))
    return len(cells) > 1 and not has_bit_string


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
