"""Made-up accounts and queries for the `memory` group, whose words follow Zipf's law."""

import random
from itertools import accumulate, product

from crewline.runner.memory.values import NOTE, Draft

SIZES = {30: 50, 120: 35, 500: 12, 2280: 3}
"""Of a hundred accounts, how many have so many words. The longest have 16,000 characters."""
_SYLLABLES = ["".join(pair) for pair in product("bcfghjklmnprtvz", "aiou")]


class Corpus:
    def __init__(self):
        self._random = random.Random(7)
        words = map("".join, product(_SYLLABLES, repeat=3))
        self.vocabulary = self._random.sample(list(words), 20_000)
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self.vocabulary) + 1)))

    def text(self, words):
        return " ".join(self._random.choices(self.vocabulary, cum_weights=self._weights, k=words))

    def common(self, words):
        return " ".join(self._random.sample(self.vocabulary[:40], words))

    def draft(self, audience, number):
        [words] = self._random.choices(list(SIZES), list(SIZES.values()))
        title, body = self.text(4), self.text(words)
        return Draft(audience, f"{NOTE}{number}", title, body, (f"topic{number % 20}",))
