import pytest

from crewline.bot.why.links import Link, read_link
from crewline.runner.errors import UserError

HOSTS = {"github.com", "api.github.com"}
SHOP = "https://github.com/acme/shop.js"
API = "https://api.github.com/repos/acme/shop.js"
LINKS = {
    f"{SHOP}/issues/7": ("issue", 7, 7),
    f"{SHOP}/issues/7/#issue-991": ("issue", 7, 7),
    f"{SHOP}/pull/7/files?w=1#diff-abcR3": ("issue", 7, 7),
    "acme/shop.js#7": ("issue", 7, 7),
    f"{API}/pulls/7": ("issue", 7, 7),
    f" <{SHOP}/issues/7?notification_referrer_id=NT_x#issuecomment-42>.\n": ("comment", 42, 7),
    "www.GitHub.com/acme/shop.js/pull/7%23issuecomment-42": ("comment", 42, 7),
    f"{API}/issues/comments/42": ("comment", 42, None),
    f"{SHOP}/pull/7#pullrequestreview-42": ("review", 42, 7),
    f"{API}/pulls/7/reviews/42": ("review", 42, 7),
    f"{SHOP}/pull/7#discussion_r42": ("review_comment", 42, 7),
    f"{SHOP}/pull/7/files/1a2b..3c4d#r42": ("review_comment", 42, 7),
    f"{SHOP}/pull/7/changes#r42": ("review_comment", 42, 7),
    f"{API}/pulls/comments/42": ("review_comment", 42, None),
}


def test_each_kind_of_link_is_read():
    found = {link: read_link(link, HOSTS) for link in LINKS}
    assert found == {link: Link("acme/shop.js", *meant) for link, meant in LINKS.items()}


@pytest.mark.parametrize(
    "link",
    [
        "",
        "https://[",
        "https://example.com/acme/shop/issues/7",
        f"{SHOP}/discussions/7#discussioncomment-1",
        f"{SHOP}/issues/7#issuecomment-",
        f"{SHOP}/issues/{'9' * 30}",
        f"{SHOP}/issues/7/{'a' * 3000}",
    ],
    ids=lambda link: link[-40:],
)
def test_any_other_is_refused(link):
    with pytest.raises(UserError, match="link"):
        read_link(link, HOSTS)
