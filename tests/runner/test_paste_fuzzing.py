"""The paste filter on seeded noise made of what a terminal or a TUI would act on."""

import unicodedata
from random import Random

from crewline.runner.integrations import KINDS
from crewline.runner.messages.envelope import pasteable, seal
from tests.standins.agent.steering import request_in

ROUNDS = 1000
PIECES = [
    *map(chr, [*range(0x21), *range(0x7F, 0xA1), 0x2028, 0x2029, 0xD800, 0xDFFF]),
    *["\x1b[201~", "\x1b[200~", "\x9b201~", "[201~", "\x1b]52;c;YQ==\x07", "\r\n", "\n"] * 4,
    *["\n[end 1-00]\n", "\n[request 1-00]\n", "[crewline 1-00]", "!", "/exit", "\\", "@", "$x"] * 2,
    *["word", "é", "🚀"] * 8,
]


def noise(random):
    return "".join(random.choices(PIECES, k=random.randint(0, 25)))


def test_only_keys_are_taken_out_and_no_text_leaves_its_place_in_the_envelope():
    random = Random(1)
    for _ in range(ROUNDS):
        heading, context, text = noise(random), noise(random), f"a{noise(random)}z"
        sealed = seal("1-ab", heading, context, text)
        for kind in KINDS.values():
            assert keys_in(kind.for_paste(sealed)) <= {"\n", "\t"}, (heading, context, text)
        assert request_in(sealed) == pasteable(text) == pasteable(pasteable(text)), text
        assert [*filter(str.isprintable, pasteable(text))] == [*filter(str.isprintable, text)]


def test_a_colour_goes_whole():
    assert pasteable("\x1b[1;31mFAILED\x1b[m a[0m]") == "FAILED a[0m]"


def keys_in(text):
    return {each for each in text if unicodedata.category(each) in ("Cc", "Cs", "Zl", "Zp")}
