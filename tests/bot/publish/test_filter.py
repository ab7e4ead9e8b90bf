from pathlib import Path
from random import Random

import pytest

from crewline.bot.publish import OutputFilter
from crewline.bot.publish.splitting import MAX_BYTES, MAX_PARTS, split
from tests.bot.publish.rendering import effects, hostile, render

output = OutputFilter(lambda: ["open/sesame+42", ""], [Path("/home/ada/.crewline/state")])


@pytest.mark.parametrize(
    "secret",
    [
        "open/sesame+42",
        "open%2Fsesame%2B42",
        "ghs_123_eyJhbGciOiJSUzI1NiJ9.eyJpc3MiOiIxIn0.c2ln-bmF0_dXJl",
        "sk-ant-oat01-AbCd_efGh-ijKl",
        "github_pat_11AAAAAAA0abcdefghijkl_mnop",
        "-----BEGIN RSA PRIVATE KEY-----\nMIIEow\nAB==\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN PRIVATE KEY-----\nMIIEowIBAAKCAQEAxyzxyzxyz",
    ],
)
def test_secrets_are_masked_everywhere(secret):
    assert output.markdown(f"Use {secret}. Then go.") == "Use [redacted]. Then go."
    assert output.markdown(f"```\n{secret}\n```") == "```\n[redacted]\n```"
    assert output.inline(secret, 12) == "[redacted]"


def test_credentials_in_a_git_error_are_masked():
    told = output.code("fatal: 'https://x-access-token:p@ss@example.com/o/r.git' not found")
    assert told == "```\nfatal: 'https://[redacted]@example.com/o/r.git' not found\n```"


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("workspaces/g-1/src/a.py:12", "src/a.py:12"),
        ("workspaces/g-1", "."),
        ("agents/x/home/.claude.json", "…/.claude.json"),
    ],
)
def test_local_paths_are_removed(path, shown):
    assert output.markdown(f"See `/home/ada/.crewline/state/{path}`") == f"See `{shown}`"


@pytest.mark.parametrize(
    "text",
    [
        "cc @victim and @acme/core",
        "&#64;victim &#x40;victim &commat;victim \\@victim @&#118;ictim",
        "Fixes #1, fix&#101;s: #2",
        "<!-- crewline:dashboard -->",
        "- [ ] approve\n  1. [x] done",
        "![a](http://a.b/c.png) <img src=x>",
        "![a][b]\n\n[b]: http://a.b/c.png",
        "http://a.b/`x @victim `",
        "a|b\n-|-\n`x|@victim`",
        "> a\n    > ``` @victim",
        "1. |a\n|-|-|\n\n    @victim",
        "|-|\nhttp://a.b/a|b` fixes #1`",
        "`a\n<!-- b -->\n@victim`",
        "[^1]\n\n[^1]: note\n\n    @victim\n\n@victim",
    ],
)
def test_what_would_act_is_inert(text):
    assert effects(text)
    assert effects(output.markdown(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        "# Title\n\n**Bold**, _slanted_, ~~gone~~ and [a link](https://a.b/c_(d)).\n\n> Quote",
        "Use `@pytest.fixture`, ``a`<b>`` and `fixes #1`; write to ada@example.com about #12.",
        "1. Run:\n\n   ```py\n   @cache\n   a = b[0](c) < 1  # <!-- x -->\n   ```\n2. Done",
        "Text\n\n    @indented <code>\n\n| a | b |\n|---|---|\n| `@c` | d<br>e |",
        "<details>\n<summary>The log</summary>\n\n```\n- [ ] @a\n```\n\n</details>",
        "See [this][1] &amp; <https://a.b/c>.\n\n[1]: https://a.b/d",
    ],
)
def test_ordinary_markdown_and_code_are_unchanged(text):
    assert output.markdown(text) == text
    assert output.markdown(text.replace("\n", "\r\n")) == text


def test_no_text_acts_or_swallows_the_template():
    random = Random(1)
    for _ in range(2000):
        text = hostile(random, random.randint(1, 30))
        for body in (output.markdown(text), output.code(text), f"- {output.inline(text)} B"):
            comment = f"Start\n\n{body}\n\nEnd"
            assert effects(comment) == [], text
            assert render(comment).endswith("<p>End</p>\n"), text


@pytest.mark.parametrize(
    "unit", ["[", "`a``", "> # h\na\n", "](", "fix ", "://a:", "ghs_", "sk-", "-eyJ", "@", "- "]
)
def test_a_hostile_mebibyte_is_filtered_and_split(unit):
    parts = split(output.markdown(unit * (2**20 // len(unit))))
    assert 1 <= len(parts) <= MAX_PARTS
    assert all(len(part.encode()) < MAX_BYTES - 100 for part in parts)
