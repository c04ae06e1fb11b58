"""Claims: values with tolerances, and the statements that carry them in a notebook's outputs."""

import math
import re
import statistics
import string
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise, product
from typing import Any, Literal, Self

Value = bool | int | float | str | None
Kind = Literal["sentence", "caption", "table", "file"]


@dataclass(frozen=True)
class Claim:
    """A result, and how far another machine may move it.

    Parameters
    ----------
    value
        A finite number, a truth value, text, or None for a result that does not exist.
    tolerance
        The largest absolute difference that still counts as the same number.
    machine_dependent
        True for timings, which are shown but never compared.
    """

    value: Any
    tolerance: float = 0.0
    machine_dependent: bool = False

    def __post_init__(self) -> None:
        value = self.value.item() if hasattr(self.value, "item") else self.value
        if not isinstance(value, Value):
            raise TypeError(f"A claim holds one number or text, not a {type(value).__name__}.")
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError(f"A claim cannot be {value}. Use None where there is no result.")
        if not 0 <= self.tolerance < math.inf:
            raise ValueError(f"A tolerance is finite and not negative; got {self.tolerance}.")
        object.__setattr__(self, "value", value)
        object.__setattr__(self, "tolerance", float(self.tolerance))

    def agrees_with(self, other: "Claim") -> bool:
        """Return whether two computations of one claim agree, to the tighter tolerance."""
        if self.machine_dependent and other.machine_dependent:
            return True
        if {type(self.value), type(other.value)} <= {int, float}:
            return bool(abs(self.value - other.value) <= min(self.tolerance, other.tolerance))
        return type(self.value) is type(other.value) and self.value == other.value

    def __format__(self, spec: str) -> str:
        """Return the value as Markdown."""
        if self.value is None:
            return "n/a"
        if isinstance(self.value, bool):
            return "yes" if self.value else "no"
        if isinstance(self.value, str):
            return escape(self.value)
        text = format(self.value, spec or ("" if isinstance(self.value, int) else ".6g"))
        return re.sub(r"^-(?=[0.%]*$)", "", text).replace("-", "−")


def within(tolerance: float) -> Callable[[Any], Claim]:
    """Return a function that makes claims with this tolerance.

    >>> within(0.01)(0.93)
    Claim(value=0.93, tolerance=0.01, machine_dependent=False)
    """
    return lambda value: Claim(value, tolerance)


def mean_and_range(name: str, values: Iterable[float], tolerance: float = 0) -> dict[str, Claim]:
    """Return the claims `name`, `name_low` and `name_high`: the mean, the least and the greatest.

    Use it for shares, whose mean plus their standard deviation can pass 100%.

    >>> {name: claim.value for name, claim in mean_and_range("x", [1, 1, 0.25]).items()}
    {'x': 0.75, 'x_low': 0.25, 'x_high': 1.0}
    """
    numbers = [float(value) for value in values]
    summary = {"": statistics.fmean(numbers), "_low": min(numbers), "_high": max(numbers)}
    return {name + suffix: Claim(value, tolerance) for suffix, value in summary.items()}


@dataclass(frozen=True)
class Statement:
    """A Markdown template and the claims that fill it, by name or by position."""

    template: str
    claims: Mapping[str, Claim]
    kind: Kind = "sentence"
    #: What a figure, table or file is called, in a rerun's folder and in links to it.
    name: str = ""
    #: Whether this is the caption of the figure with which a rerun's report opens.
    chief: bool = False
    #: For a figure with a slider: its `label`, and each frame's `steps` and caption `templates`.
    slider: Mapping[str, Any] | None = None

    @property
    def markdown(self) -> str:
        return self.fill(self.template)

    def fill(self, template: str) -> str:
        return template.format(*self.claims.values(), **self.claims)

    def shown(self) -> dict[str, str]:
        """Return each claim as the statement prints it."""
        specs = {field: spec for _, field, spec, _ in string.Formatter().parse(self.template)}
        return {
            name: format(claim, specs.get(name) or specs.get(str(position)) or "")
            for position, (name, claim) in enumerate(self.claims.items())
        }

    def to_metadata(self) -> dict[str, Any]:
        # A list, because nbformat sorts the keys of a mapping and tables rely on position.
        claims = [{"name": name, **asdict(claim)} for name, claim in self.claims.items()]
        stored = {"kind": self.kind, "template": self.template, "claims": claims}
        optional = {"name": self.name, "chief": self.chief, "slider": self.slider}
        return {"triptych": stored | {key: value for key, value in optional.items() if value}}

    @classmethod
    def from_output(cls, output: Mapping[str, Any]) -> Self | None:
        """Return the statement that a notebook output carries, if it carries one."""
        stored = output.get("metadata", {}).get("triptych")
        if stored is None:
            return None
        claims = {
            entry["name"]: Claim(entry["value"], entry["tolerance"], entry["machine_dependent"])
            for entry in stored["claims"]
        }
        return cls(**{**stored, "claims": claims})


def escape(text: str) -> str:
    """Return Markdown that shows `text` on one line, with nothing in it read as markup."""
    escaped = re.sub(f"[{re.escape(string.punctuation)}]", r"\\\g<0>", " ".join(text.split()))
    # JupyterLab looks for maths after Markdown is rendered, but never across an element's edge.
    return re.sub(r"\\.", lambda m: f"<span>{m[0]}</span>" if m[0][1] in "$\\" else m[0], escaped)


def markdown_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], *, numeric: bool = False
) -> str:
    """Return a table of Markdown cells; `numeric` aligns all columns but the first on the right."""
    rule = [":--"] + ["--:" if numeric else ":--"] * (len(headings) - 1)
    return "\n".join(f"| {' | '.join(line)} |" for line in (headings, rule, *rows))


def compare(
    difference: float, *, tie: float, words: tuple[str, str, str] = ("beats", "ties", "trails")
) -> str:
    """Return the word for a difference above `tie`, within `tie` of zero, or below that.

    >>> compare(0.93 - 0.90, tie=0.01), compare(-0.004, tie=0.01)
    ('beats', 'ties')
    """
    if math.isnan(difference) or math.isnan(tie):
        raise ValueError("A comparison with NaN has no verdict.")
    return words[0] if difference > tie else words[2] if difference < -tie else words[1]


def compare_paired(
    differences: Iterable[float], words: tuple[str, str, str] = ("beats", "ties", "trails")
) -> str:
    """Return the word for the mean of paired differences, by Student's t-test at the 5% level.

    >>> compare_paired([3, 4, 5]), compare_paired([1, 2, 4])
    ('beats', 'ties')
    """
    from scipy.special import stdtrit

    values = [float(x) for x in differences if not math.isnan(x)]
    reach = stdtrit(len(values) - 1, 0.975) * statistics.stdev(values) / math.sqrt(len(values))
    return compare(statistics.fmean(values), tie=reach + 1e-9, words=words)  # 1e-9: round-off


def rank_paired(errors: Mapping[str, Any]) -> str:
    """Return names from the lowest mean error up, given each one's errors in paired trials.

    A sign < stands only where every name on its left beats every name on its right.

    >>> import numpy as np
    >>> rank_paired({"c": np.r_[1, 3, 2], "b": np.r_[2, 2, 3], "a": np.r_[7, 8, 9]})
    'b ≈ c < a'
    """
    names = sorted(errors, key=lambda name: statistics.fmean(errors[name]))
    cuts = [
        k
        for k in range(len(names) + 1)
        if all(
            compare_paired(errors[b] - errors[a]) == "beats"
            for a, b in product(names[:k], names[k:])
        )
    ]
    return " < ".join(" ≈ ".join(sorted(names[i:j])) for i, j in pairwise(cuts))


def listed(names: Iterable[object], most: int | None = None) -> str:
    """Return names for a sentence: all of them, or the first `most` and a count of the rest.

    >>> listed("abc", most=2), listed([])
    ('a, b and 1 more', 'none')
    """
    texts = list(map(str, names))
    rest = len(texts) - len(texts[:most])
    return (", ".join(texts[:most]) or "none") + f" and {rest:,} more" * bool(rest)


def counted(count: int, thing: str, things: str = "") -> str:
    """Return a count with its noun; `things` is the plural, where that is not `thing` and an s.

    >>> counted(1, "row"), counted(1200, "row"), counted(2, "class", "classes")
    ('1 row', '1,200 rows', '2 classes')
    """
    return f"{count:,} {thing if count == 1 else things or thing + 's'}"
