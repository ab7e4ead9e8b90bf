from html.parser import HTMLParser

import pytest

from crewline.app.portal.markdown import LONGEST, markdown


def elements(text):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(markdown(text))
    return found[1:]


@pytest.mark.parametrize(
    "text",
    [
        "<script>x</script> <img src=x onerror=x> <!-- x -->",
        "[a](javascript:x) [b](JaVaScRiPt&colon;x) <javascript:x> [c](data:text/html,x)",
        "[a](/sign-out) [b](//example.com) [c](file:///etc/passwd) [d](http:///x)",
        "![a](data:image/png;base64,AAAA) ![b](/static/x.png)",
        "# A heading",
    ],
)
def test_it_stays_a_paragraph(text):
    assert [tag for tag, _ in elements(text)] == ["p"]


def test_a_link_opens_elsewhere_and_an_image_is_only_a_link():
    link = {"href": "https://example.com/%22a", "target": "_blank", "rel": "noopener noreferrer"}
    for text in ('[x](https://example.com/"a)', '![<b>](https://example.com/"a)'):
        assert elements(text)[1:] == [("a", link)]


def test_a_text_chooses_no_class_and_no_style():
    assert elements("```x rail\ncode\n```") == [("pre", {}), ("code", {})]
    assert ("th", {"class": "right"}) in elements("| a |\n|--:|\n| b |")


def test_a_long_text_is_shown_whole_as_it_was_typed():
    assert markdown("*<b>*" * LONGEST).count("*&lt;b&gt;*") == LONGEST
