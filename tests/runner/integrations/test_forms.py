import pytest

from crewline.runner.integrations.forms import SKIP, fill_in

TITLED = [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]


def reply_to(form, *answers):
    left = list(answers)
    reply = fill_in({"message": "Well?", **form}, lambda question, options: left.pop(0))
    assert not left
    return reply


@pytest.mark.parametrize(
    ("field", "answers", "content"),
    [
        ({"type": "string"}, ["Ada"], {"x": "Ada"}),
        ({"type": "string"}, [SKIP], {}),
        ({"type": "boolean"}, ["maybe", "no"], {"x": False}),
        ({"type": "integer"}, ["1.5", "2"], {"x": 2}),
        ({"type": "number"}, ["nan", "1.5"], {"x": 1.5}),
        ({"type": "string", "oneOf": TITLED}, ["large"], {"x": "l"}),
        ({"type": "array", "items": {"anyOf": TITLED}}, ["Small, Large"], {"x": ["s", "l"]}),
    ],
)
def test_a_field_is_asked_for_until_its_answer_fits(field, answers, content):
    form = {"requested_schema": {"properties": {"x": field}}}
    assert reply_to(form, *answers) == {"action": "accept", "content": content}
    assert reply_to(form, None) == {"action": "decline"}


@pytest.mark.parametrize(
    ("answer", "action"), [("Accept", "accept"), ("what for?", "decline"), (None, "decline")]
)
def test_only_a_yes_accepts_a_form_without_fields(answer, action):
    assert reply_to({"url": "https://example.com/login"}, answer)["action"] == action
