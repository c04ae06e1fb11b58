"""Step 2: from a `Task` to its `Results`. Nothing here shows or saves anything."""

from triptych.pnn.yours.analyse.results import Results, analyse

__all__ = ["Results", "analyse"]
