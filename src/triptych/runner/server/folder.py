"""The served folder: what a form may name in it, and the runs that it holds."""

import os
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any

from triptych import InputError
from triptych.errors import unknown
from triptych.runner import catalogue
from triptych.runner.inputs import has_read_name
from triptych.runner.parameters import Parameter, as_argument, parameters
from triptych.runner.results import RESULTS, read_record
from triptych.runner.run import RUNS


@cache
def parameters_of(chapter: str) -> dict[str, Parameter]:
    return parameters(catalogue.read(catalogue.chapter_path(chapter)))


@dataclass(frozen=True)
class ServedFolder:
    """The only folder that the server reads or writes for a reader."""

    #: Its real path, with no link in it.
    root: Path

    def inside(self, path: str | Path) -> Path:
        """Return where a path really leads, through any links, or refuse it if that is outside."""
        refusal = InputError(
            f"{path} is outside the served folder. Upload it, or serve a folder that holds it."
        )
        # First by its spelling alone, since on Windows even a look at \\host\share is a request.
        spelt = os.path.normpath(self.root / path)
        if "\0" in str(path) or not Path(spelt).is_relative_to(self.root):
            raise refusal
        real = Path(os.path.realpath(self.root / path))
        if not real.is_relative_to(self.root):
            raise refusal
        return real

    def problems(self, chapter: str, values: Mapping[str, str]) -> dict[str, str]:
        """Return what is wrong with a form's values, by the name of each field at fault."""
        known = parameters_of(chapter)
        found = {}
        for name, text in values.items():
            if name not in known:
                raise unknown("parameter", name, known)
            try:
                self._check(known[name], text)
            except InputError as error:
                found[name] = str(error)
            except OSError as error:
                found[name] = f"{text} cannot be read: {error.strerror}."
        return found

    def _check(self, parameter: Parameter, text: str) -> None:
        paths = parameter.path_texts(text)
        if not paths:
            parameter.parse(text)
        # `parse` would look in the server's current folder, so the run itself parses a path.
        for path in paths:
            real = self.inside(path)
            # As it is spelt, because `realpath` gives up at a loop of links, and reads on blindly.
            if not path or not (self.root / path).exists():
                raise InputError(
                    f"The served folder has no {path!r}. Upload it, or check its name."
                )
            if real.is_dir():
                for entry in real.iterdir():
                    if has_read_name(entry, parameter.suffixes):
                        self.inside(Path(path, entry.name))

    def finished_runs(self) -> list[dict[str, Any]]:
        """Return the runs under `runs`, whoever made them, with the latest first."""
        found = []
        for record in (self.root / RUNS).glob(f"*/{RESULTS}"):
            with suppress(InputError, OSError):  # A damaged run must not hide the others.
                found.append(self._describe(self.inside(record), name=record.parent.name))
        return sorted(found, key=lambda run: run["time"], reverse=True)

    def _describe(self, path: Path, name: str) -> dict[str, Any]:
        record = read_record(path.parent)
        known = parameters_of(record.chapter)
        return {
            "name": name,
            "chapter": record.chapter,
            "values": {
                key: as_argument(value)
                for key, value in record.parameters.items()
                if not (key in known and known[key].is_default(value))
            },
            "time": path.stat().st_mtime,
            "has_page": path.with_name("index.html").is_file(),
        }

    def write_zip(self, name: str, file: IO[bytes]) -> None:
        """Pack a finished run's folder, less any link in it."""
        folder = self.inside(RUNS / name)
        if folder.parent != self.inside(RUNS) or not os.path.isfile(folder / RESULTS):  # noqa: PTH113
            raise InputError(f"There is no finished run called {name!r}.")
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for parent, _, names in os.walk(folder):  # which follows no link to a folder
                for path in sorted(Path(parent, name) for name in names):
                    if path.is_file() and not path.is_symlink():
                        archive.write(path, path.relative_to(folder.parent))
