"""Triptych: three studies as an executable book."""

from pathlib import Path

__version__ = "1.2.0"

_PACKAGE = Path(__file__).resolve().parent

#: The folder that holds `_toc.yml`: inside the package once installed, else the checkout.
ROOT = _PACKAGE / "_book" if (_PACKAGE / "_book").is_dir() else _PACKAGE.parents[1]

#: The small inputs that chapters compute from.
DATA = ROOT / "data"


class InputError(ValueError):
    """An argument or a file that cannot be used. The message names the cause and the way out."""

    #: The file with which the message begins, if `triptych.errors.in_file` has named one.
    file: Path | None = None


class ChapterError(RuntimeError):
    """A chapter failed to run or to render, for a reason other than its input."""
