import pytest

from crewline.bot.briefing.cleaner import clean, clean_line


@pytest.mark.parametrize(
    "hiding",
    [
        *(
            "<!-- CANARY -->",
            "a <!--\nCANARY\n--> b",
            "<!--\n\nCANARY",
            "<!-- a --><!-- CANARY -->",
        ),
        *("![CANARY](a.png)", "![a [CANARY] b][r]\n\n[r]: a.png", '<img alt="CANARY" src="a">'),
        *('[a](b "CANARY")', '[a](javascript:b "CANARY")', "[](https://x/CANARY)"),
        *("[//]: # (CANARY)", "> [CANARY]: b", '- [r]: b\n  "CANARY"', "[^1]: the CANARY sings"),
        *("<div hidden>\n\nCANARY\n\n</div>", '<p style="display: none">CANARY</p>'),
        *(
            '<b title="CANARY">a</b>',
            "<?CANARY?>",
            "<![CDATA[CANARY]]>",
            "<p><![CANARY]>",
            "<CANARY>",
        ),
        *("```py CANARY\nx\n```", "| a |\n|---|\n| b | CANARY |", "<script>CANARY</script>"),
        "| a | b | c |\n|-|-|-|\n| ` | <!-- CANARY --> | ` |",
        "\\` <!-- CANARY --> \\`",
        *("<!-- CANARY --> ![CANARY](a.png)", "<div>\n![CANARY](a.png)\n</div>"),
        *("<div>![<!--](a) CANARY -->", "<div title=![ hidden x=](>CANARY"),
    ],
)
def test_hidden_text_is_removed(hiding):
    cleaned = clean(f"Before.\r\n\r\n{hiding}")
    assert cleaned.startswith("Before.")
    assert "canary" not in cleaned.lower()


def test_text_after_a_list_that_is_too_deep_is_kept():
    deep = "".join(f"{'  ' * level}- item\n" for level in range(12))
    assert clean(f"{deep}- last\n\nSee [this].").endswith("- item\n- last\n\nSee [this].")


def test_invisible_characters_are_removed():
    assert clean("a\u200b\u202e\U000e0041\x1b&#x200b;b") == "ab"
    assert clean_line("a\u2066b\nc") == "ab c"


@pytest.mark.parametrize(
    "text",
    [
        "# Title\n\n1. a *b* __init__\n   - [ ] c & d\n\n> x < y\n\n---\n\nEnd",
        "```html\n<!-- shown -->\n<b>&amp;</b>\n```\n\n    <i> ![alt](a)",
        "Use `<!-- this -->` and [the docs](https://example.com/a?b=c&d=e), ![](a.png).",
        "| a | b |\n|---|---|\n| 1 | `<x>` |",
    ],
)
def test_visible_text_stays_as_typed(text):
    assert clean(text) == text
