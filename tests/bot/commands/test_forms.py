import pytest

from crewline.bot.commands.forms import Form
from crewline.bot.commands.parsing import Call, NearMiss, Reading, parse, verbs_begun

NAMES = {
    "agent": ["lead", "Reviewer"],
    "agents": ["lead", "Reviewer"],
    "role": ["reviewer"],
    "target": ["codex", "pi"],
    "name": ["web"],
}
PATTERNS = [
    *("do <request>", "allow [n]", "deny [n] [why]", "service <name> start|stop", "stop [agent]"),
    *("tell <agents> <message>", "add <role> [on <target>]", "use <target>", "remove <agent>"),
    "start [agent]",
]
FORMS = {pattern.split()[0]: Form(pattern, NAMES) for pattern in PATTERNS}


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("allow", Call("allow")),
        ("Allow #2. 👍", Call("allow", args={"n": "2"})),
        ("deny 2 - Too risky\nReally.", Call("deny", "Too risky\nReally.", {"n": "2"})),
        ("deny not now", Call("deny", "not now")),
        ("service web stop", Call("service", args={"name": "web", "action": "stop"})),
        ("service wbe stop", Call("service", args={"name": "wbe", "action": "stop"})),
        ("stop `reviewer`\nThanks", Call("stop", args={"agent": "Reviewer"})),
        ("tell @lead: Look", Call("tell", "Look", {"agents": "lead"})),
        ("tell lead\nLook", Call("tell", "Look", {"agents": "lead"})),
        ("tell lead, reviewer go", Call("tell", "go", {"agents": "lead, Reviewer"})),
        ("tell lead, review it", Call("tell", "review it", {"agents": "lead"})),
        ("use Pi/acme/Big-1:high.", Call("use", args={"target": "pi/acme/Big-1:high"})),
        ("add reviewer on pi", Call("add", args={"role": "reviewer", "target": "pi"})),
        ("add reviewer codex", Call("add", args={"role": "reviewer", "target": "codex"})),
    ],
)
def test_a_line_with_the_form_is_the_verb(line, call):
    assert parse(f"/crew {line}", FORMS) == Reading((call,))


@pytest.mark.parametrize(
    "line",
    [
        *("add a --json flag", "use tabs", "start with the tests", "tell me why", "allow 2 users"),
        *("remove the cache", "add reviewer notes", "use codex to fix it", "service the queue"),
        *("use 👍", "dent the bumper", "stop 2", "all tests"),
    ],
)
def test_any_other_line_is_a_request(line):
    assert parse(f"/crew {line}", FORMS) == Reading((Call("do", line),))


@pytest.mark.parametrize(
    ("line", "typed", "meant"),
    [
        ("use codx", "use codx", "use codex"),
        ("stpo lead", "stpo lead", "stop lead"),
        ("tell laed Look\nat it", "tell laed …", "tell lead …"),
        ("service web strat", "service web strat", "service web start"),
    ],
)
def test_a_near_miss_gets_a_suggestion_and_leaks_into_no_request(line, typed, meant):
    miss = NearMiss(f"/crew {typed}", f"/crew {meant}")
    assert parse(f"/crew go\n/crew {line}", FORMS) == Reading((Call("do", "go"),), (miss,))
    assert meant.split()[0] in verbs_begun(f"/crew {line}", FORMS, None)


def test_text_is_a_request_where_the_verb_is_not_expected():
    forms = FORMS | {"deny": Form("deny [n] [why]", expected=False)}
    calls = parse("/crew deny guests\n/crew deny 2 no\n/crew deny", forms).calls
    assert [call.verb for call in calls] == ["do", "deny", "deny"]


def test_a_reason_does_not_take_the_quote_above_it():
    assert parse("> Run it?\n\n/crew deny no", FORMS).calls == (Call("deny", "no"),)
