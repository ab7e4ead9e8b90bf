import pytest

from crewline.bot.decisions import wording
from crewline.bot.decisions.ticks import ticked
from crewline.bot.publish import OutputFilter
from crewline.runner.decisions.values import Decision

OURS = "```\n- [ ] Allow\n```\n\n- [ ] Allow\n- [ ] Deny\n\nFooter"


@pytest.mark.parametrize(
    ("now", "ticks"),
    [
        (OURS + "\n\n<!-- crewline:0a-0 -->", set()),
        (OURS.replace("[ ] Deny", "[X] Deny").replace("\n", "\r\n"), {1}),
        (OURS.replace("[ ] Allow", "[x] Allow", 1), None),
        (OURS.replace("[ ] Deny", "[x] Allow"), None),
        (OURS + "\nMore", None),
    ],
)
def test_only_our_own_boxes_can_be_ticked(now, ticks):
    assert ticked(OURS, 2, now) == ticks


def test_what_cannot_be_shown_whole_has_no_box_to_allow_it():
    decision = Decision(1, "g", "ann", "permission", "Bash", "é " * 15_000 + "; rm x", (), 0)
    form = wording.form_for(decision, ["ada"], "", OutputFilter(tuple, []))
    assert [choice.action for choice in form.choices] == ["deny"]
    assert "only the start" in form.matter
