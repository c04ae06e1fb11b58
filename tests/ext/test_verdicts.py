import pytest

from _ext.verdicts import Reported
from triptych.report import Claim

ENTRY = {"chapter": "a/b", "section": "1", "figure": "90%", "claim": "t.0.5.x"}


def entry(**fields):
    if "rule" in fields:
        fields["rule"] = {"about": "the share is {}"} | fields["rule"]
    return Reported(**ENTRY, ours="{t.0.5.x:.0%} of {n}", **fields)


@pytest.mark.parametrize(
    ("rule", "value", "verdict"),
    [
        ({"at_least": 0.9}, 0.95, "reproduced"),
        ({"at_least": 0.9}, 0.85, "not reproduced"),
        ({"at_least": 0.8, "at_most": 0.9}, 0.95, "not reproduced"),
        ({"at_most": 0.9}, None, "not reproduced"),
        ({"equals": "beats"}, "ties", "not reproduced"),
        ({"equals": False}, False, "reproduced"),
    ],
)
def test_the_verdict_follows_the_stored_claim(rule, value, verdict):
    assert entry(rule=rule).judge({"t.0.5.x": Claim(value)}) == verdict


def test_a_verdict_that_holds_on_one_model_alone_says_which():
    reported = entry(rule={"at_least": 0.9}, models={"the ring": "a", "the square": "b"})
    claims = {"a": Claim(0.95), "b": Claim(0.5)}
    assert reported.judge(claims) == "partly reproduced"
    assert reported.scope(claims) == "It holds on the ring, but not on the square."
    alone = entry(rule={"at_least": 0.9}, models={"the ring": "a"})
    assert (alone.judge(claims), alone.scope(claims)) == ("reproduced", "Tested on the ring only.")


def test_a_verdict_that_another_machine_could_flip_is_refused():
    with pytest.raises(ValueError, match="within its tolerance"):
        entry(rule={"at_least": 0.9}).judge({"t.0.5.x": Claim(0.905, tolerance=0.01)})


def test_our_figure_and_the_rule_are_shown_in_one_format():
    reported = entry(rule={"at_least": 0.9})
    assert reported.measured({"t.0.5.x": Claim(0.7), "n": Claim(3)}).markdown == "70% of 3"
    assert reported.criterion() == "the share is at least 90%"


@pytest.mark.parametrize("fields", [{}, {"rule": {}}, {"verdict": "calibrated"}])
def test_an_entry_needs_a_rule_or_a_reason(fields):
    with pytest.raises(ValueError, match="give either a rule, or a verdict"):
        entry(**fields)


def test_a_misspelt_field_is_refused():
    with pytest.raises(ValueError, match=r"nots\s+Extra inputs"):
        entry(rule={"at_least": 0.9}, nots="A note.")
