import pytest
from hypothesis import given
from hypothesis import strategies as st

from crewline.bot.commands.forms import Form
from crewline.bot.commands.language import VERBS, grammar
from crewline.bot.commands.parsing import Call, NearMiss, Reading, may_hold_command, parse
from crewline.bot.commands.threads import group_name

OLD_MAIL = [
    "\r\n\r\nSent from my iPhone",
    "\r\n\r\n-- \r\nAda Lovelace\r\nAnalyst",
    "\r\n\r\n---- On Mon, crew wrote ----\r\n/crew stop",
    "\n\nOn Mon, 4 Jan 2027 at 10:00, my-crew[bot] ***@***.***> wrote:\n\n> /crew stop\n>\n> Hi",
    "\n\nOn Mon, Jan 4 at 9:00 AM my-crew[bot] <\nnotifications@github.com> wrote:\n/crew stop",
    "\n\nSent from my iPhone\n\n> On 4 Jan 2027, at 10:00, Ada <a@b.c> wrote:\n> \n> /crew stop",
    "\n\nGet Outlook for iOS<https://aka.ms>\n________\nFrom: x <a@b.c>\nSent: Mon\n\n/crew stop",
    "\n\n-----Original Message-----\n/crew stop",
    "\n\nAm 04.01.2027 um 10:00 schrieb Ada <a@b.c>:\n> /crew stop",
    "\n\n2027年1月4日(月) 10:00 my-crew[bot] ***@***.***>:\n\n/crew stop",
    "\n\n—\nReply to this email directly, view it on GitHub, or unsubscribe.\nYou were mentioned.",
]


def read(body):
    return parse(body, grammar(), "my-crew")


@pytest.mark.parametrize(
    "body",
    [
        *("/crew status", "/Crew STATUS", "/crew status\r\nthanks", "\r\n\r\n  /crew status\r\n"),
        *("/crew\u00a0status", "\ufeff/crew status", "\u200b/cr\u200bew sta\u200btus\u200b"),
        *("/crew status.", "/crew: status!", "/crew status?", "/crew \u2014 status\u2026"),
        *("@my-crew status", "@My-Crew, status", "@my-crew[bot] status", "/crew\tstatus"),
        *("Thanks!\n/crew status", "/crew status\n---", '<img src="a.png">\n/crew status'),
        *("<!-- hint -->\n/crew status", "Use `<pre>` there.\n/crew status", "- a\n/crew status"),
        "- " * 12 + "deep\n\n/crew status",
        *(
            "/crew status 🙏",
            "/crew status 👍🏽!",
            "/crew\uff1astatus",
            "/crew status <!-- hint -->",
        ),
        *("/crew status&nbsp;", "@my-crew /crew status", "@my-crew\n/crew status"),
        *(f"/crew status{mail}" for mail in OLD_MAIL),
    ],
)
def test_ways_to_type_a_verb(body):
    assert read(body) == Reading((Call("status"),))
    assert may_hold_command(body, "my-crew")


@pytest.mark.parametrize("mail", OLD_MAIL)
def test_a_mail_reply_gives_the_same_request(mail):
    assert read(f"/crew fix it\n\nSoon.{mail}").calls == (Call("do", "fix it\n\nSoon."),)
    assert read(f"fix it{mail}") == Reading(plain="fix it")


@pytest.mark.parametrize(
    "body",
    [
        *("> /crew fix it\r\n\r\nAre you sure?", "```\r\n/crew stop\r\n```", "~~~\n/crew stop"),
        *("<!--\r\n/crew stop\r\n-->\r\nIt crashes", "Hm <!--\n/crew stop\n-->", "    /crew stop"),
        *("`a\n/crew stop\n`", "<pre>\n\n/crew stop\n</pre>", "> quote\n/crew stop"),
        *("- " * 12 + "> quote\n/crew stop", "> " * 30 + "quote\n/crew stop"),
        *("<blockquote>\n\n/crew stop\n\n</blockquote>", "\ufeff```\n/crew stop\n```"),
        *(
            "Try /crew stop",
            "/crewmate stop",
            "/crew.py is gone",
            "@my-crew-2 stop",
            "@my-crew/a b",
        ),
    ],
)
def test_no_command(body):
    assert not read(body).calls


@pytest.mark.parametrize(
    "text",
    [
        *(
            "test",
            "start here",
            "deploy",
            "go on",
            "go",
            "setup",
            "hello",
            "docs",
            "stop the flaking",
        ),
        "tidy the \u2014verbose \u201cOutput\u201d",
        *(".gitignore is wrong", "/help", "👍", "help ![](a.png)"),
        "fix this\n\n```py\n/crew stop\n\n    x  =  1 <!-- y -->\n```\n\n-- and that",
        "look\n\nOn Monday, Ann wrote:\n> it fails\n\nSent from my server, it hangs",
        "answer this mail:\n\nFrom: a@b.c\nSent: Monday\n\n/crew stop",
    ],
)
def test_a_request_arrives_as_typed(text):
    for opening in ("/crew ", "/crew do ", "/CREW Do: ", "/crew\r\n\r\n", "@my-crew, "):
        assert read(opening + text.replace("\n", "\r\n")) == Reading((Call("do", text),))


@pytest.mark.parametrize(
    ("typed", "request_"),
    [
        *((text, text) for text in ("do not touch the API", "Do you know why?", "do as Ann says")),
        *(("do notify Ann", "notify Ann"), ("do I/O in a thread", "I/O in a thread")),
    ],
)
def test_do_stays_where_it_belongs_to_the_sentence(typed, request_):
    assert read(f"/crew {typed}").calls == (Call("do", request_),)


def test_a_request_takes_the_rest_of_the_comment_but_not_what_a_quote_hides():
    body = "> It fails <!-- CANARY -->\n\n/crew fix it\nToday."
    assert read(body).calls == (Call("do", "> It fails\n\nfix it\nToday."),)


def test_several_commands_keep_their_order():
    calls = read("/crew stop\n/crew one\nmore\n/crew status\n/crew do two").calls
    assert calls == (Call("stop"), Call("do", "one\nmore"), Call("status"), Call("do", "two"))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("stauts", "status"), ("stpo", "stop"), ("cancle", "cancel"), ("--help", "help")],
)
def test_near_miss(typed, meant):
    miss = NearMiss(f"/crew {typed}", f"/crew {meant}")
    assert read(f"/crew {typed}.") == Reading(near_misses=(miss,))


def test_the_prefix_alone_asks_for_help():
    assert read("/crew").calls == (Call("help"),)


@pytest.mark.parametrize(
    "body",
    ["@ada your view?", "> Done.\n\n@ada your view?", "> Done.", "<!-- only this -->", " \n"],
)
def test_not_for_a_listening_bot(body):
    assert read(body) == Reading()


@given(
    st.lists(st.sampled_from(["/crew ", "stop", "\n", "`", "```", "> ", "<!--", "-->", " ", "x"]))
)
def test_line_endings_do_not_matter(pieces):
    body = "".join(pieces)
    assert read(body) == read(body.replace("\n", "\r\n"))


def test_the_examples_of_the_verbs_parse():
    for name, verb in VERBS.items():
        form = Form(verb.form, dict.fromkeys(verb.names, verb.example.split()))
        calls = parse(f"/crew {verb.example}", grammar() | {name: form}).calls
        assert [call.verb for call in calls] == [name]


def test_group_names():
    assert group_name("Acme/My.Widgets", 12, ()) == "my-widgets-12"
    assert group_name("b/widgets", 12, {"widgets-12"}) == "b-widgets-12"
    assert group_name("b/widgets", 12, {"widgets-12", "b-widgets-12"}) == "b-widgets-12_2"
    assert len(group_name(f"a/{'w' * 100}", 10**9, ())) <= 64
