import json

from hypothesis import given, settings
from hypothesis import strategies as st

from crewline.runner.integrations import KINDS
from crewline.runner.masking import mask_secrets
from crewline.runner.pool.folders import MAX_RECORD_BYTES
from crewline.runner.transcripts import showing
from crewline.runner.transcripts.paging import BUDGET, END, Conversation
from crewline.runner.transcripts.sources import Lines
from crewline.runner.transcripts.values import Entry
from tests.support.transcripts import answered, asked, called, said

SECRET = "correct-horse-battery"


def mask(text):
    return mask_secrets(text, [SECRET])


def conversation(folder, text, kind="claude-code"):
    (folder / "t").write_bytes(text.encode(errors="surrogateescape"))
    return Conversation(Lines(folder, "t"), KINDS[kind].entries_in)


def test_pages_of_any_size_make_the_same_whole_in_both_directions(tmp_path):
    junk = ["\n", "[" * 5000 + "\n", "\udcff\udcfe\n", "7\n", '{"type": "user", "message": 3}\n']
    turns = (
        asked(f"ask {n}")
        + called(f"a{n}", command="one")
        + called(f"b{n}", command="two")
        + answered(f"b{n}", "x" * 300_000 * (n == 2), failed=True)
        + junk[n]
        + answered(f"a{n}", f"out {n}")
        + said("done")
        for n in range(5)
    )
    talk = conversation(tmp_path, junk[3] + "".join(turns) + said("half written")[:-9])
    whole = talk.after(0, 200).entries
    assert [each.kind for each in whole] == ["user", "tool", "tool", "assistant"] * 5
    assert [(each.output, each.failed) for each in whole[1:3]] == [("out 0", False), ("", True)]
    for limit in (1, 2, 3, 7):
        forward, backward = [talk.after(0, limit)], [talk.before(END, limit)]
        while forward[-1].has_later:
            forward.append(talk.after(forward[-1].end, limit))
        while backward[0].start:
            backward.insert(0, talk.before(backward[0].start, limit))
        for pages in (forward, backward):
            assert [entry for page in pages for entry in page.entries] == whole
        assert all(page.entries for page in backward)


def test_following_resumes_at_a_call_that_has_no_outcome(tmp_path):
    text, outcome = asked("go") + called("a", command="make"), answered("a", "built")
    page = conversation(tmp_path, text + outcome[:20]).before(END, 50)
    assert (page.entries[-1].output, page.resume) == (None, page.entries[-1].position)
    page = conversation(tmp_path, text + outcome).after(page.resume, 50)
    assert ([each.output for each in page.entries], page.resume) == (["built"], len(text + outcome))


def test_a_huge_record_is_left_out_and_a_huge_file_is_read_within_the_budget(tmp_path):
    talk = conversation(tmp_path, said("one") + said("x" * MAX_RECORD_BYTES) + said("two"))
    for page in (talk.after(0, 50), talk.before(END, 50)):
        assert [each.kind for each in page.entries] == ["assistant", "notice", "assistant"]
    with (tmp_path / "t").open("ab") as file:
        file.truncate(1 << 40)
    page = talk.before(END, 50)
    assert page.start == (1 << 40) - BUDGET


def test_no_part_of_a_secret_is_shown_or_found(tmp_path):
    for at in (0, showing.LONGEST_TEXT - 10):
        text = "." * at + SECRET * 2000
        entry = Entry("tool", text, SECRET, text, text, text, ref=SECRET)
        shown = showing.shown(entry, mask, whole=False)
        assert shown.is_cut
        assert "corr" not in repr(shown)
    talk = conversation(tmp_path, called("a", command="env") + answered("a", f"A\nKEY={SECRET}"))
    assert showing.search(talk, "KEY=c", END, 5, mask) == ([], 0)
    [hit], _ = showing.search(talk, "a key", END, 5, mask)
    assert (hit.position, hit.match, hit.trail) == (0, "A KEY", "=[redacted]")


def test_a_search_goes_on_where_it_stopped(tmp_path):
    talk = conversation(tmp_path, "".join(said(f"Äpfel (.*) {n}") for n in range(5)))
    newer, earlier = showing.search(talk, "äPFEL (.*)", END, 3, mask)
    older, earliest = showing.search(talk, "äPFEL (.*)", earlier, 3, mask)
    assert ([int(hit.trail) for hit in newer + older], earliest) == ([4, 3, 2, 1, 0], 0)


def test_an_export_keeps_text_inside_its_fence():
    entry = Entry("assistant", "````\n## Message")
    assert showing.markdown(entry) == "## Agent\n\n`````text\n````\n## Message\n`````\n\n"


_SHAPES = [
    ("claude-code", json.loads(called("a", "Edit", file_path="f", edits=[{"new_string": "x"}]))),
    ("claude-code", json.loads(answered("a", "b")) | {"toolUseResult": {"structuredPatch": [{}]}}),
    (
        "codex",
        {
            "type": "response_item",
            "payload": {"type": "function_call", "call_id": "a", "name": "n", "arguments": "{}"},
        },
    ),
    (
        "codex",
        {
            "payload": {
                "type": "item_completed",
                "item": {"type": "FileChange", "id": "exec-1", "changes": {"f": {}}, "status": ""},
            }
        },
    ),
    ("copilot", {"type": "assistant.message", "data": {"toolRequests": [{"arguments": {"a": 1}}]}}),
    (
        "pi",
        {
            "timestamp": "",
            "message": {"role": "assistant", "content": [{"type": "text", "text": "a"}]},
        },
    ),
    (
        "opencode",
        {"parts": [{"type": "tool", "tool": "t", "state": {"status": "error"}, "created": 1}]},
    ),
]
_ODD = st.sampled_from(
    [None, True, -1, 1e308, 10**30, "", "\ud800", "0001-01-01", [], [[]], {"\ud800": {}}]
)


def _damaged(value, data):
    if data.draw(st.integers(0, 7)) == 7:
        return data.draw(_ODD)
    if isinstance(value, dict):
        return {key: _damaged(each, data) for key, each in value.items()}
    return [_damaged(each, data) for each in value] if isinstance(value, list) else value


@settings(max_examples=25)
@given(st.data())
def test_a_damaged_record_gives_text_or_nothing(tmp_path_factory, data):
    for kind, record in _SHAPES:
        text = json.dumps(_damaged(record, data)) + "\n"
        for entry in conversation(tmp_path_factory.getbasetemp(), text, kind).after(0, 9).entries:
            assert showing.markdown(showing.shown(entry, mask, whole=True)).encode()[:3] == b"## "
