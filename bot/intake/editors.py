"""Who wrote a polled text. Any writer can edit anyone's comment, and REST names only the author."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from crewline.bot.github import GitHub, Json, User, timestamp
from crewline.bot.intake.happenings import Happening

log = logging.getLogger(__name__)

_QUERY = """
query LastEditors($ids: [ID!]!) {
  nodes(ids: $ids) {
    ... on Comment {
      body
      lastEditedAt
      editor { __typename login ... on User { databaseId } ... on Bot { databaseId } }
    }
  }
}
"""
_BATCH = 100
_ATTEMPTS = 5


class Editors:
    def __init__(self, github: GitHub) -> None:
        self._github = github
        self._attempts = Counter[tuple[str, str]]()

    async def name(
        self, texts: Sequence[Happening], installation: int
    ) -> tuple[list[Happening], bool]:
        """The texts with their actors, and whether that is the last word on all of them.

        Body and editor come from one answer, so an edit since the poll cannot lend its editor's
        name to the earlier text. Where GraphQL and REST disagree, either may be the one that lags,
        and the text has to be polled again.
        """
        named, final = [], True
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            ids = [text.node_id for text in batch]
            data = await self._github.graphql(_QUERY, {"ids": ids}, installation=installation)
            for text, node in zip(batch, data["nodes"], strict=True):
                current = _as_last_edited(text, node) if node else None
                if current:
                    named.append(current)
                if (not current or current.revision != text.revision) and self._may_retry(text):
                    final = False
        if final:
            self._attempts.clear()
        return named, final

    def _may_retry(self, text: Happening) -> bool:
        key = text.subject, text.revision
        self._attempts[key] += 1
        if self._attempts[key] == _ATTEMPTS:
            log.warning("GitHub does not say who wrote the text of %s. It is skipped.", text.url)
        return self._attempts[key] < _ATTEMPTS


def _as_last_edited(text: Happening, node: Json) -> Happening:
    if node["lastEditedAt"] is None and node["editor"] is None:
        return replace(text, body=node["body"], actor=text.author)
    at = max(text.at, timestamp(node["lastEditedAt"])) if node["lastEditedAt"] else text.at
    editor = User.of_actor(node["editor"])
    return replace(text, body=node["body"], actor=editor, at=at, edited=True)
