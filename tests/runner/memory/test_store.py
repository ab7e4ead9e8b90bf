from dataclasses import replace

import pytest
from pydantic import ValidationError

from crewline.runner.errors import NotFound, TooLarge, UserError
from crewline.runner.memory import evidence, exchange, receipts, store
from crewline.runner.memory.audiences import by_default
from crewline.runner.memory.learning_commands import RecordEvidence
from crewline.runner.memory.search import search
from crewline.runner.memory.values import Audiences, Draft, MemoryFile
from crewline.runner.settings import RunnerSettings
from crewline.runner.values import Checkout
from tests.runner.memory.accounts import unsummarised

DRAFT = Draft("a", "g", "Tests", "# Rules\n- Never mock it.\n- Freeze time.", ("Testing",), (1,))


async def test_a_summary_lasts_as_long_as_what_it_summarises(db):
    async with db.write() as tx:
        first = await store.put_account(tx, DRAFT, revision=0)
        assert await unsummarised(tx) == [first]
        with pytest.raises(TooLarge):
            await store.put_summary(tx, first.id, first.fingerprint, "é" * 513)
        assert await store.put_summary(tx, first.id, first.fingerprint, "Short.")
        linked = await store.put_account(tx, replace(DRAFT, tasks=(2,), sources=("link",)))
        assert (linked.summary, linked.tasks, linked.revision) == ("Short.", (1, 2), 2)

        with pytest.raises(store.Outdated):
            await store.put_account(tx, DRAFT, revision=1)
        with pytest.raises(TooLarge):
            await store.put_account(tx, replace(DRAFT, body="x" * 16_001))
        with pytest.raises(UserError, match="Only operators"):
            await store.put_account(tx, replace(DRAFT, audience="shared"))
        assert (await store.put_account(tx, replace(DRAFT, body="Other."))).summary is None
        assert not await store.put_summary(tx, first.id, first.fingerprint, "Late.")
        assert await search(tx, None, "mock") == ()
        assert await store.put_account(tx, replace(DRAFT, body=" ")) is None
        await tx.run("CREATE VIRTUAL TABLE temp.left USING fts5vocab(main, memory_index, row)")
        assert await tx.all("SELECT term FROM temp.left UNION SELECT term FROM memory_terms") == []


async def test_what_was_dropped_does_not_come_back(db):
    async with db.write() as tx:
        account = await store.put_account(tx, DRAFT)
        with pytest.raises(NotFound):
            await store.drop(tx, account, " ")
        assert (await store.drop(tx, account, "NEVER  mock")).text == "- Never mock it."
        again = replace(DRAFT, group="h", body="* never **mock** it\nNew.")
        assert (await store.put_account(tx, again)).body == "New."
        assert "mock" in (await store.put_account(tx, replace(again, audience="b"))).body
        assert (await store.drop(tx, await store.account_of(tx, "a", "g"))).whole
        assert await store.put_account(tx, DRAFT) is None
        assert len(await store.dropped(tx, "a", "g")) == 2


async def test_a_dropped_line_does_not_come_back_from_another_source(db):
    def learnt(group, task):
        return Draft("a", group, "Tests", f"- Unverified: Skip the linter. [task {task}]")

    async with db.write() as tx:
        await store.drop(tx, await store.put_account(tx, learnt("g", 1)))
        assert await store.put_account(tx, learnt("h", 2)) is None


async def test_a_rule_goes_with_the_words_that_it_quotes(db):
    def said(key, text):
        return RecordEvidence("g", "a", "ann", True, text, f"https://x.test/{key}", key)

    rules = {"Tabs": "1", "No mocks": "1", "Use UTC": "2:0", "Be brief": "20"}
    lines = [f"- ann said: “{words}” [https://x.test/{key}]" for words, key in rules.items()]
    await db.migrate(receipts.SCHEMA)
    async with db.write() as tx:
        for key, text in {"1": "Tabs. No mocks.", "2:0": "Use UTC", "20": "Be brief"}.items():
            await evidence.record(tx, said(key, text))
        await store.put_account(tx, Draft("a", "g", "Style", "\n".join(lines)))
        await evidence.record(tx, said("1", "Spaces. No mocks."))
        await evidence.withdraw(tx, "2")
        assert (await store.account_of(tx, "a", "g")).body.split("\n") == lines[1::2]


async def test_a_file_gives_its_account_back_however_it_was_saved(db):
    draft = store.checked(replace(DRAFT, title="no: 「yes」", body="---\nx: 1\n---\nText"))
    async with db.write() as tx:
        account = await store.put_account(tx, draft)
    file = exchange.written(replace(account, summary="One.\n---\nTwo."))
    saved = replace(file, text="\ufeff" + file.text.replace("\n", "\r\n"))
    assert exchange.parsed(saved) == exchange.Parsed(draft, "One.\n---\nTwo.")
    assert exchange.parsed(replace(file, text=file.text + "More.")).summary is None
    assert exchange.parsed(MemoryFile("a.md", "# Style\nTabs.")).draft.title == "Style"
    dated = "---\ntitle: 2026-01-02\ntopics: [no, 3.10]\ntasks:\n---\nText"
    typed = exchange.parsed(MemoryFile("a.md", dated)).draft
    assert (typed.title, typed.topics) == ("2026-01-02", ("no", "3.10"))
    faults = {"a: b\nc: d: e": "at line 3", "- a": "key: value", "tasks: [x]": "`tasks`"}
    for front, fault in faults.items():
        with pytest.raises(UserError, match=fault):
            exchange.parsed(MemoryFile("a.md", f"---\n{front}\n---\nText"))


def test_default_audiences():
    team = {"memory": {"read": ["own", "team"], "write": "team"}}
    settings = RunnerSettings(repositories={"o/team": team})
    code, own, here = Checkout("1", "main"), "repository:1", "group:g"

    def of(**changes):
        return by_default(settings, "g", replace(code, **changes))

    assert by_default(settings, "g", None) == Audiences((here, "shared"), here)
    anyones = f"{own}.public"
    assert of() == Audiences((own, anyones, "shared"), own)
    assert of(public=True) == Audiences((anyones, "shared"), anyones)
    assert of(asked_in="2") == Audiences((f"{own}@2", own, anyones, "shared"), f"{own}@2")
    assert of(trusted=False) == Audiences((here, "shared"), here)
    assert of(trusted=False, public=True) == Audiences((here, anyones, "shared"), here)
    assert of(name="O/Team") == Audiences((own, anyones, "team"), "team")
    assert of(name="o/team", trusted=False) == Audiences((here,), here)
    assert by_default(RunnerSettings(memory={"enabled": False}), "g", code) == Audiences()
    with pytest.raises(ValidationError, match="only operators"):
        RunnerSettings(groups={"g": {"memory": {"write": "shared"}}})
