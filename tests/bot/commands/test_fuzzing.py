"""The parser on seeded noise, with GitHub's own Markdown parser as the judge of what is quoted."""

import re
from random import Random

import pytest

from crewline.bot.commands.language import VERBS, grammar
from crewline.bot.commands.parsing import may_hold_command, parse
from tests.bot.publish.rendering import PIECES, render

ROUNDS = 500
GRAMMAR = grammar()
ODD = [*"\0\x0b\x0c\x1b\x1c\x85\xa0\u200b\u2028\u202e\ufeff\u0130\u017f\u212a٣²🚀—…,:/", "9" * 30]
ADDRESSES = ["\n/crew ", "\n/CREW", "\n@my-crew ", "\n@my-crew[bot]: "]
# A footnote or a link's definition is its writer's own text, though GitHub may not show it.
MARKUP = [piece for piece in PIECES if not piece.endswith("]: ")]
_SHIELDED = re.compile(r"<(blockquote|code)\b.*?</\1>|<!--(?!-?>).*?(?:-->|\Z)", re.DOTALL)


def read(body):
    return parse(body, GRAMMAR, "my-crew")


def test_any_comment_is_read_alike_with_any_line_ending_and_passes_the_quick_test():
    random, pieces = Random(1), [*PIECES, *ODD, *ADDRESSES * 6, *(f"{verb} " for verb in VERBS)]
    for _ in range(ROUNDS):
        body = "".join(random.choices(pieces, k=random.randint(1, 20)))
        reading = read(body)
        assert reading == read(body.replace("\n", "\r\n")), body
        assert may_hold_command(body, "my-crew") or not reading.calls, body
        assert {call.verb for call in reading.calls} <= set(GRAMMAR), body


def test_no_command_runs_that_github_shows_as_code_or_a_quote_or_hides():
    random, ran = Random(2), 0
    for _ in range(ROUNDS):
        before, after = ("".join(random.choices(MARKUP, k=random.randint(0, 8))) for _ in "ab")
        body = f"{before}\n{random.choice(['', '', ' ', '    ', '> '])}/crew stop\n{after}"
        if read(body).calls:
            ran += 1
            assert "/crew stop" in _SHIELDED.sub("", render(body)), body
    assert ran > ROUNDS / 4


@pytest.mark.parametrize("above", ["Title\n===", "Title\n---", "a|b\n-|-\nc|d"])
def test_an_indented_line_under_a_heading_or_a_table_is_code(above):
    assert not read(f"{above}\n    /crew stop").calls
    assert read(f"{above}\n/crew stop").calls


@pytest.mark.parametrize("blank", ["\x1c", "\x85", "\xa0", "\u2028"])
def test_a_first_line_of_unusual_white_space_is_read(blank):
    assert read(f"{blank}\nsee [this]").plain == "see [this]"


def test_a_tag_inside_a_comment_closes_nothing():
    assert not read("<details><!-- </details>\n/crew stop\n--></details>").calls
    assert read("<details><!-- a --></details>\n/crew stop").calls
