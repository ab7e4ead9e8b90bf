"""Reading a link to GitHub. It is only taken apart, and never fetched."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from crewline.bot.intake import Kind
from crewline.runner.errors import TooLarge, UserError

LONGEST_LINK = 2000

_NAME, _ID = r"(?P<name>[\w.-]+/[\w.-]+)", "[0-9]{1,18}"
_PLACE = rf"/(?:api/v3/)?(?:repos/)?{_NAME}/(?:issues|pulls?)"
_THREAD = rf"{_PLACE}/(?P<number>{_ID})"
_PAGE = rf"{_THREAD}(?:/[^#]*)?"
_FORMS = (
    (Kind.COMMENT, rf"{_PAGE}#issuecomment-(?P<id>{_ID})"),
    (Kind.REVIEW, rf"{_PAGE}#pullrequestreview-(?P<id>{_ID})"),
    (Kind.REVIEW_COMMENT, rf"{_PAGE}#(?:discussion_r|discussion-diff-|r)(?P<id>{_ID})"),
    (Kind.COMMENT, rf"{_PLACE}(?<=issues)/comments/(?P<id>{_ID})#"),
    (Kind.REVIEW_COMMENT, rf"{_PLACE}/comments/(?P<id>{_ID})#"),
    (Kind.REVIEW, rf"{_THREAD}/reviews/(?P<id>{_ID})#"),
    (Kind.ISSUE, rf"{_PAGE}#(?:(?:issue|event|diff|ref|commits|partial)-.*|top)?"),
)
_ADVICE = 'Use "Copy link" in the menu of a comment, a review or an issue.'


@dataclass(frozen=True)
class Link:
    repository: str
    kind: Kind
    object_id: int
    """For an issue or a pull request, its number."""
    number: int | None
    """The API's address of a comment does not name its thread."""


def read_link(text: str, hosts: Collection[str]) -> Link:
    if len(text) > LONGEST_LINK:
        raise TooLarge(f"A link has at most {LONGEST_LINK:,} characters.")
    text = text.strip().lstrip("<('\"").rstrip(">)'\".,")
    if short := re.fullmatch(rf"{_NAME}#(?P<number>{_ID})", text, re.ASCII):
        return Link(short["name"], Kind.ISSUE, int(short["number"]), int(short["number"]))
    try:
        url = urlsplit(text if "://" in text else f"https://{text}")
    except ValueError:
        raise UserError(f"That is not a link. {_ADVICE}") from None
    if (url.hostname or "").removeprefix("www.") not in hosts:
        raise UserError(f"That is not a link to {min(hosts, key=len)}. {_ADVICE}")
    path, _, escaped = unquote(url.path).partition("#")
    address = f"{path.rstrip('/')}#{url.fragment or escaped}"
    for kind, form in _FORMS:
        if found := re.fullmatch(form, address, re.ASCII | re.IGNORECASE):
            ids = {k: int(v) for k, v in found.groupdict().items() if k != "name"}
            return Link(found["name"], kind, ids.get("id", ids.get("number", 0)), ids.get("number"))
    raise UserError(
        f"Crewline reads issues and pull requests, with their comments and reviews. {_ADVICE}"
    )
