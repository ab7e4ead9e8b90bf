import asyncio
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crewline.runner.errors import NotFound
from crewline.runner.memory import ranking, store
from crewline.runner.memory.search import search
from crewline.runner.memory.selection import BUDGET_BYTES, Wish, select
from crewline.runner.memory.values import Draft
from crewline.runner.storage import Database

from . import labelled


async def put(db, drafts):
    """Each with its body as its summary."""
    async with db.write() as tx:
        await store.put_checked(tx, drafts := list(map(store.checked, drafts)))
        for each in drafts:
            id = store.account_id(each.audience, each.group)
            await store.put_summary(tx, id, store.fingerprint_of(each), each.body)


async def groups(db, query, **options):
    return [hit.group for hit in await search(db, ["a"], query, **options)]


async def chosen(db, request, own=(), related=(), held=()):
    scope = await ranking.scope_of(db, ["a"])
    return await select(db, scope, Wish(own, related, [(request, 1)]), held, "Notes.", "1-x")


async def test_finds_by_words_starts_parts_scripts_and_names(db):
    await put(db, labelled.drafts("a"))
    recalls = await labelled.recalls(lambda query: groups(db, query))
    for kind in ("keywords", "prefixes", "identifiers", "other languages", "requests"):
        assert all(recalls[kind]), kind

    body = "Filler.\n" * 100 + "Use the HTTPServerPool for tuning. 猫が好き"
    await put(db, [Draft("a", "shop-12", "Late", body, ("My Topic", "api"), (41,))])
    id = store.account_id("a", "shop-12")
    for query in ("shop-12", "41", "task 41", id, "http server pool", "tunin", "猫", ""):
        assert (await groups(db, query))[0] == "shop-12", query
    assert (await search(db, ["a"], "tuned"))[0].excerpt.startswith("…Use the HTTPServerPool")
    assert await groups(db, "", topic="my  TOPIC") == ["shop-12"]
    assert await groups(db, "never", topic="payments") == ["money"]
    assert await groups(db, "shop-12", topic="payments") == []
    assert len(await groups(db, "", topic="api", limit=3)) == 3


async def test_an_old_account_is_found_behind_many_that_share_its_common_words(db, monkeypatch):
    monkeypatch.setattr(ranking, "_POSTINGS", 10)
    old = [Draft("a", "both", "x", "alpha beta"), Draft("a", "about", "gamma", "y")]
    newer = [Draft("a", f"g{n}", "z", f"{('alpha', 'beta')[n % 2]} gamma") for n in range(300)]
    await put(db, old + newer)
    assert (await groups(db, "alpha beta"))[0] == "both"
    assert (await groups(db, "gamma"))[0] == "about"


async def test_long_accounts_do_not_crowd_out_a_short_one_that_is_to_the_point(db, monkeypatch):
    monkeypatch.setattr(ranking, "_NOMINEES", 2)
    chatter = " ".join(f"w{n}" for n in range(1500)) + " mock database test"
    others = [Draft("a", f"other{n}", "Other", "Other things.") for n in range(40)]
    long = [Draft("a", f"long{n}", "Long", chatter) for n in range(5)]
    short = Draft("a", "short", "Rule", "Never mock the database.")
    async with db.write() as tx:
        await store.put_checked(tx, [short, *others, *long])
    assert await groups(db, "mock database test", limit=1) == ["short"]
    assert len(await groups(db, "w0 w777 w1499")) == len(long)


async def test_selection_keeps_its_order_and_its_budget_and_says_why(db):
    long = [Draft("a", f"long-{n}", "Caching", "cache " + "語" * 330) for n in range(9)]
    named = [Draft("a", name, name, "Other things.") for name in ("own", "near", "far")]
    await put(db, [*long, *named, Draft("a", "stale", "Caching", "cache cache")])
    async with db.write() as tx:
        await store.put_account(tx, Draft("a", "stale", "Caching", "cache cache cache"))
        await store.put_account(tx, Draft("a", "new", "Caching", "cache cache"))

    first = await chosen(db, "Mend the caches", ["own"], ["near"])
    reasons = {each.group: (each.why, each.left_out) for each in first.considered}
    assert list(reasons)[:2] == ["own", "near"]
    assert "far" not in reasons
    assert reasons["stale"] == ("it matches: caches", "its summary is stale")
    assert reasons["new"][1] == "it has no summary yet"
    assert [against for _, against in reasons.values()].count("it did not fit in 8 KiB") == 2
    assert BUDGET_BYTES - 1024 < len(first.text.encode()) <= BUDGET_BYTES
    assert first.text.count(long[0].body) == 7

    second = await chosen(db, "Mend the caches", ["own"], ["near"], held=first.given)
    assert second.text.count("[note 1-x]") == 2
    assert second.considered[0].left_out == "the session has it already"


HIDDEN = ("b", "a1", "repository:1", "shared")
_WORDS = ["secret", "secretKey", "mock", "database", "mo", "秘密", "hidden-1", "own", "7", "task 7"]
_SYNTAX = [*'"*^:(){}-+\0\ud800', " OR ", " NOT ", "NEAR(", "tokens:", "2w2secret", "2n7"]
_IDS = [store.account_id(each, group) for each in (*HIDDEN, "a") for group in ("hidden-1", "own")]
_PIECES = st.sampled_from([*_WORDS, *_SYNTAX, *_IDS, *HIDDEN]) | st.text(max_size=8)
TEXTS = _PIECES | st.builds(str.join, st.sampled_from(["", " "]), st.lists(_PIECES, max_size=5))


def test_no_query_hint_or_id_shows_that_another_audience_exists(tmp_path):
    """Every answer is the same, to the score, with and without the unreadable accounts."""

    async def filled(opening, others):
        db = await opening.__aenter__()
        await db.migrate(store.SCHEMA)
        mine = [*labelled.drafts("a"), Draft("a", "own", "Mine", "A sector mock.", (), (7,))]
        for draft in mine[::20]:
            theirs = [replace(draft, audience=each, tasks=(7,)) for each in others]
            await put(db, theirs)
        await put(db, mine)
        for group in ("hidden-1", "own"):
            body = " ".join(_WORDS)
            await put(
                db, [Draft(each, group, "Secret", body, ("secret",), (7,)) for each in others]
            )
        return db

    async def answers(db, text, topic):
        hits = [replace(hit, updated_at=0) for hit in await search(db, ["a"], text, topic)]
        scope = await ranking.scope_of(db, ["a"])
        scores = [each.score for each in await ranking.rank(db, scope, [{text: 1}], 5)]
        try:
            read = (await store.read(db, text, ["a"])).body
        except NotFound as error:
            read = str(error)
        return hits, scores, read, await chosen(db, text, ["own"], [text, "hidden-1"])

    with closing(asyncio.new_event_loop()) as loop:
        run = loop.run_until_complete
        openings = [Database.open(tmp_path / name) for name in ("alone", "beside")]
        alone, beside = run(filled(openings[0], ())), run(filled(openings[1], HIDDEN))

        @settings(max_examples=250, derandomize=True, deadline=None, database=None)
        @given(TEXTS, st.none() | TEXTS)
        def is_alike(text, topic):
            assert run(answers(beside, text, topic)) == run(answers(alone, text, topic))

        try:
            assert {hit.audience for hit in run(search(beside, None, "秘密"))} == set(HIDDEN)
            is_alike()
        finally:
            for opening in openings:
                run(opening.__aexit__(None, None, None))


@pytest.mark.parametrize("query", ["a" * 2**20, "語" * 2**18, "_" * 99, "x " * 2**19], ids=len)
async def test_a_huge_or_wordless_query_is_answered(db, query):
    await put(db, [Draft("a", "g", "Title", "Text")])
    assert await groups(db, query) == []
