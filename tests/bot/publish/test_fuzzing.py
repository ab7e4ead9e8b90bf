"""The output filter on seeded noise: secrets and unprintable characters amid hostile Markdown."""

from pathlib import Path
from random import Random

from crewline.bot.publish import OutputFilter
from tests.bot.publish.rendering import PIECES, effects

ROUNDS = 400
KNOWN, TOKEN, STATE = "opensesame4242", "ghp_" + "Ab1" * 12, "/home/ada/.crewline/state"
UNPRINTABLE = ["\0", "\x1b[31m", "\x1b", "\x7f", "\x9b", "\u202e", "\ufeff", "\ud800", "\U000e0041"]
output = OutputFilter(lambda: [KNOWN], [Path(STATE)])


def broken(random, text):
    """As a terminal's colour codes break up a word."""
    at = random.randrange(len(text))
    return text[:at] + random.choice(UNPRINTABLE) + text[at:]


def test_no_secret_path_or_control_character_comes_through_and_nothing_comes_alive():
    random = Random(1)
    for _ in range(ROUNDS):
        private = [KNOWN, f" {TOKEN}", f" {STATE}/", f" {STATE}/workspaces/g/"]
        disguised = [broken(random, each) for each in [*private, " @victim", " fixes #1", "<!--"]]
        pieces = [*PIECES, *UNPRINTABLE, "\r", "\r\n", *private * 2, *disguised * 2]
        text = "".join(random.choices(pieces, k=random.randint(1, 25)))
        for body in (output.markdown(text), output.code(text, 80), output.inline(text, 60)):
            assert not [each for each in (KNOWN, TOKEN, STATE, *UNPRINTABLE) if each in body], text
            assert effects(f"Start\n\n{body}\n\nEnd") == [], text
