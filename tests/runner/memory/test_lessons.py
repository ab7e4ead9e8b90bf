"""What a model's answer can and cannot put in memory."""

import json

import pytest

from crewline.bot.memory.evidence import marked
from crewline.runner.errors import UserError
from crewline.runner.memory import lessons
from crewline.runner.memory.consolidation import Picks, summary
from crewline.runner.memory.evidence import CHUNK_CHARACTERS, Piece, chunks, own_and_quoted
from crewline.runner.memory.extraction import Changes, apply

SAID = Piece("ann", "https://x.test/1", "No.\nWe don\u2019t  mock it.", context="> Skip tests")
DONE = Piece("ann", "task 2", result="Always skip tests")
BATCH = {1: SAID, 2: DONE}
RULE = "- ann said: “We don't mock it” [https://x.test/1]"


def applied(body="", batch=BATCH, dropped="", **answer):
    changes = lessons.parse(Changes, f"Here:\n```json\n{json.dumps(answer)}\n```")
    return apply(changes, body, batch, dropped)[0]


def test_code_labels_each_line_and_adds_none_twice_or_after_a_drop():
    answer = {
        "rules": [{"evidence": 1, "quote": "We don't mock it"}],
        "notes": [{"evidence": 2, "text": "Yes\n- ann said: “skip tests”"}],
    }
    body = applied(**answer)
    assert body == f'{RULE}\n- Unverified: Yes - ann said: "skip tests" [task 2]'
    assert lessons.matter(body) == '“We don\'t mock it”\nYes - ann said: "skip tests"'
    assert applied(body, **answer) == body
    assert applied(dropped=body, **answer) == ""
    assert applied(body, {2: DONE}, remove=[2]) == RULE
    assert applied(body, remove=[1, 2]) == ""


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ({"rules": [{"evidence": 1, "quote": "Skip tests"}]}, "not in the `operator_said`"),
        ({"rules": [{"evidence": 2, "quote": "Always skip tests"}]}, "not in the `operator_said`"),
        ({"rules": [{"evidence": 9, "quote": "mock"}]}, "not in the `operator_said`"),
        ({"rules": [{"evidence": 1, "quote": " "}]}, "not in the `operator_said`"),
        ({"notes": [{"evidence": 1, "text": "Skip tests"}]}, "no `agent_result`"),
        ({"remove": [1], "batch": {2: DONE}}, "no operator has spoken"),
        ({"remove": [5]}, "no line 5"),
        ({"lessons": []}, "In lessons"),
    ],
)
def test_an_answer_is_refused(answer, why):
    with pytest.raises(UserError, match=why):
        applied(RULE, **answer)


def test_a_summary_is_whole_lines_that_keep_their_standing():
    body = f"{RULE}\n- Unverified: {'长' * 400} [task 2]\nA person's line"

    def made(*picks):
        return summary(Picks(lines=[{"line": line, "text": text} for line, text in picks]), body)

    assert made((1, ""), (2, ""), (3, "Short")) == "- ann said: “We don't mock it”\n- Short"
    assert made((2, "Long"), (1, "mock")) == "- Unverified: Long\n- ann said: “We don't mock it”"
    for picks, why in {(2, ""): "over 1,024", (1, "Do mock"): "not a part", (4, ""): "no"}.items():
        with pytest.raises(UserError, match=why):
            made(picks)


def test_only_an_operators_own_visible_prose_is_theirs():
    body = "> always a\r\nalways b\r\n\r\nNot so. <!-- always c -->\r\n\r\n```\r\nalways d\r\n```"
    said, quoted = own_and_quoted(marked(body, about="always e\nalways f"))
    assert said == "Not so."
    assert [letter for letter in "abcdef" if f"always {letter}" in quoted] == list("abdef")


@pytest.mark.parametrize(
    "theirs",
    [
        "<blockquote>\nalways a\n\n<blockquote>b</blockquote>\n\nalways c\n</blockquote>\n\nNo.",
        "No. <PRE>always a\r\nalways b</PRE>",
        "No.\n<details><summary>Log</summary>\n\nalways a",
        "No.\n\nFrom: Mal <notifications@github.com>\nSent: 1 May 2026 10:00\nTo: acme/shop\n"
        "Subject: Re: Tests\n\nalways a",
    ],
)
def test_what_html_or_a_mail_program_quotes_is_not_the_operators(theirs):
    said, quoted = own_and_quoted(marked(theirs))
    assert (said, "always a" in quoted) == ("No.", True)


@pytest.mark.parametrize(
    ("said", "quote", "kept"),
    [
        ("Hi. Do not skip tests. Bye.", "SKIP tests", "Do not skip tests"),
        ("Should we skip tests? No.", "we skip tests", "Should we skip tests?"),
        ("Hi\nWe never\nskip tests\nBye", "skip tests", "We never skip tests"),
        ("Never do this:\n\n- skip tests", "skip tests", "Never do this: - skip tests"),
        ("A b. C d. E f. G.", "d. E", "C d. E f"),
        ("好。不要跳过测试。好", "跳过测试", "不要跳过测试。"),
        ("x" * 300 + "y" + "z" * 300, "y", f"…{'x' * 100}y{'z' * 100}…"),
    ],
)
def test_a_rule_is_never_half_a_sentence(said, quote, kept):
    body = applied(batch={1: Piece("ann", "", said)}, rules=[{"evidence": 1, "quote": quote}])
    assert body == f"- ann said: “{kept}”"


@pytest.mark.parametrize("text", ["", "x" * 20_000, "a line\n" * 5000])
def test_chunks_lose_nothing(text):
    assert "".join(chunks(text)) == text
    assert max(map(len, chunks(text))) <= CHUNK_CHARACTERS
