"""The program of a painter: it answers each line of its input with a picture, as a line of JSON."""

import io
import json
import os
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from triptych import InputError
from triptych.report.outputs import FOLDER_VARIABLE, figure_bytes
from triptych.report.pictures import draw_left
from triptych.report.style import panels, use_style
from triptych.runner import _lean  # noqa: F401

#: The chapter comes first, since everything waits for it. Two painters then weigh as one process.
_NICENESS = 3


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    use_style()  # for its font
    figure_bytes(panels()[0], "first.pdf")  # which imports most of what drawing needs
    for line in sys.stdin:
        figure, os.environ[FOLDER_VARIABLE] = json.loads(line)
        print(json.dumps(_reply(Path(figure))), flush=True)


def _reply(figure: Path) -> dict[str, str]:
    with redirect_stderr(io.StringIO()) as printed, redirect_stdout(printed):
        try:
            return {"picture": draw_left(figure), "warnings": printed.getvalue()}
        except InputError as error:
            return {"refusal": str(error)}
        except Exception:
            return {"failure": traceback.format_exc()}


if __name__ == "__main__":
    main()
