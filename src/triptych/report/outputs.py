"""The files that a chapter leaves in a rerun's folder."""

from __future__ import annotations

import io
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from triptych import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure
    from PIL.Image import Image

#: The environment variable through which `triptych run` names its folder.
FOLDER_VARIABLE = "TRIPTYCH_OUTPUT"

#: A printed line that begins so is for the runner's progress bar, and is not kept.
PROGRESS = "Progress: "

PRINT_DPI = 300

# What a spreadsheet would run as a formula. A signed number is harmless.
_FORMULA = re.compile(r"\s*(?![+-]\d*\.?\d+$)[=+\-@]")


def progress(text: str) -> None:
    """Tell `triptych run` what a long cell is doing; elsewhere, say nothing."""
    if os.environ.get(FOLDER_VARIABLE):
        print(PROGRESS + text, flush=True)


def write(
    file_name: str, item: Figure | Image | list[Image] | pd.DataFrame | str, *, header: bool = True
) -> None:
    """Write a figure, picture, table or text into the folder that `triptych run` named, if any."""
    from matplotlib.figure import Figure
    from PIL.Image import Image

    if not re.fullmatch(r"\w[\w.-]*", file_name):
        raise ValueError(f"{file_name!r} is not a plain file name.")
    if not (folder := os.environ.get(FOLDER_VARIABLE)):
        return
    try:
        with (Path(folder) / file_name).open("x+b") as file:
            if isinstance(item, Figure):
                file.write(figure_bytes(item, file_name))
            elif isinstance(item, Image):
                item.save(file)
            elif isinstance(item, list):
                item[0].save(
                    file, save_all=True, append_images=item[1:], resolution=PRINT_DPI, quality=90
                )
            elif isinstance(item, str):
                file.write(item.encode())
            else:
                file.write(csv_bytes(item, header=header))
    except OSError as error:
        raise InputError(f"Cannot write {file_name}: {error.strerror or error}.") from None


def figure_bytes(figure: Figure, file_name: str, dpi: int = PRINT_DPI, **options: Any) -> bytes:
    """Return a figure in the format of `file_name`; `options` go to `Figure.savefig`."""
    with missing_glyphs_allowed(), io.BytesIO() as file:
        figure.savefig(file, format=Path(file_name).suffix[1:], dpi=dpi, **options)
        return file.getvalue()


@contextmanager
def missing_glyphs_allowed() -> Iterator[None]:
    """A reader's names may be in a script that the fonts lack. The figure then shows boxes."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def csv_bytes(table: pd.DataFrame, *, header: bool = True) -> bytes:
    """Return a table as CSV that a spreadsheet opens with its text as text."""
    import pandas as pd

    columns = []
    for _, column in table.items():
        cells = column.tolist()
        columns.append(cells if column.dtype.kind in "biuf" else list(map(_as_text, cells)))
    safe = pd.DataFrame(dict(enumerate(columns)), dtype=object)
    safe.columns = list(map(_as_text, table.columns))
    text: str = safe.to_csv(index=False, header=header)
    # Excel reads anything beyond ASCII wrongly unless a byte-order mark comes first.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
