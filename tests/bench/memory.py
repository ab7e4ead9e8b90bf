"""Choosing a task's notes, and searching, with all the accounts in one audience.

An account has a title of 4 words and a text drawn by Zipf's law from 20,000. Half the texts have 30
words, 35% 120, 12% 500, and 3% the full 16,000 characters. In equal parts, a query is 3 such words,
3 of the 40 commonest, 12 words, the first 4 letters of 2 words under a topic (for a task: 60
words), or a request of 2,000 words. Selection is from the audiences' names to the finished text.
The floor is one look-up of an account by its id.

The baseline computes BM25 from the stored records at each query, with the same tokeniser. Recall is
for the model-labelled queries of `tests/runner/memory/labelled.yml`, on its accounts alone.
"""

import math
import time
from statistics import fmean, median

from crewline.runner.memory import index, ranking, store, terms
from crewline.runner.memory.search import search
from crewline.runner.memory.selection import Wish, select
from crewline.runner.memory.values import MAX_SUMMARY_BYTES
from crewline.runner.storage import Database
from tests.runner.memory import labelled
from tests.runner.memory.accounts import unsummarised

from .figures import Row, duration, timing_row
from .memory_corpus import Corpus

AUDIENCE = "repository:1"
READ = (AUDIENCE, "shared")
TARGETS = {10_000: 0.010, 100_000: 0.050}
ROUNDS = 40
BASELINE_ROUNDS = 3
BATCH = 10_000


async def measure(folder):
    async with Database.open(folder / "labelled.db") as db:
        await db.migrate(store.SCHEMA)
        async with db.write() as tx:
            await store.put_checked(tx, labelled.drafts(AUDIENCE))
        yield await _recall(db)
    corpus, stored = Corpus(), 0
    async with Database.open(folder / "memory.db") as db:
        await db.migrate(store.SCHEMA)
        for size, target in TARGETS.items():
            for start in range(stored, size, BATCH):
                drafts = [corpus.draft(AUDIENCE, n) for n in range(start, start + BATCH)]
                async with db.write() as tx:
                    await store.put_checked(tx, drafts)
                    for account in await unsummarised(tx):
                        summary = account.body[:MAX_SUMMARY_BYTES]
                        await store.put_summary(tx, account.id, account.fingerprint, summary)
            stored = size
            looks = [await _timed(store.account_of(db, AUDIENCE, "note:1")) for _ in range(ROUNDS)]
            floor, (choosing, searching) = duration(median(looks)), await _samples(db, corpus)
            yield timing_row(f"Notes for a task, of {size:,}", choosing, p99=target, floor=floor)
            yield timing_row(f"Memory search, of {size:,}", searching, p99=target, floor=floor)
            if size == min(TARGETS):
                yield await _against_baseline(db, corpus, size, searching)


async def _samples(db, corpus):
    choosing, searching = [], []
    for _ in range(ROUNDS):
        queries = corpus.text(3), corpus.common(3), corpus.text(12), corpus.text(2000)
        choosing += [await _timed(_select(db, query)) for query in (*queries, corpus.text(60))]
        searching += [await _timed(search(db, READ, query)) for query in queries]
        starts = " ".join(word[:4] for word in corpus.text(2).split())
        searching.append(await _timed(search(db, READ, starts, "topic3")))
    return choosing, searching


async def _select(db, request):
    scope = await ranking.scope_of(db, READ)
    return await select(db, scope, Wish(["own"], [], [(request, 1)]), (), "Notes.", "1-tag")


async def _against_baseline(db, corpus, size, searching):
    rounds = range(BASELINE_ROUNDS)
    baseline = median([await _timed(_recomputed(db, corpus.text(3))) for _ in rounds])
    times = baseline / fmean(searching)
    what = f"Mean memory search against recomputed BM25, of {size:,}"
    return Row(
        what,
        f"{times:.0f} times (the baseline takes {duration(baseline)})",
        "≥ 20 times",
        times >= 20,
    )


async def _recomputed(db, query):
    rows = await db.all("SELECT * FROM memory_accounts WHERE audience = ?", (AUDIENCE,))
    accounts = list(map(store.account_from, rows))
    counts = [index.count_terms(each.title, each.topics, each.body) for each in accounts]
    lengths = [each.total() for each in counts]
    scores, usual = [0.0] * len(counts), fmean(lengths)
    for term in terms.sought(query).keys() - terms.FILLER:
        having = [at for at, each in enumerate(counts) if term in each]
        rarity = math.log(1 + (len(counts) - len(having) + 0.5) / (len(having) + 0.5))
        for at in having:
            damping = index.K1 * index.stretch(lengths[at], usual)
            scores[at] += rarity * counts[at][term] / (counts[at][term] + damping)
    best = sorted(range(len(scores)), key=lambda at: -scores[at])[:10]
    return [accounts[at].group for at in best if scores[at]]


async def _recall(db):
    async def searched(query):
        return [hit.group for hit in await search(db, READ, query)]

    async def chosen(query):
        return [each.group for each in (await _select(db, query)).considered]

    figures = {}
    finders = {"search": searched, "selection": chosen, "baseline": lambda q: _recomputed(db, q)}
    for name, find in finders.items():
        figures[name] = [each for kind in (await labelled.recalls(find)).values() for each in kind]
    measured = ", ".join(f"{name} {fmean(each):.2f}" for name, each in figures.items())
    met = fmean(figures["search"]) >= fmean(figures["baseline"])
    what = f"Memory's recall@5, on {len(figures['search'])} model-labelled queries"
    return Row(what, measured, "search ≥ baseline", met)


async def _timed(action):
    began = time.perf_counter()
    await action
    return time.perf_counter() - began
