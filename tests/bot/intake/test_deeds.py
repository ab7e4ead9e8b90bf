from crewline.bot.intake.deeds import doer
from crewline.bot.intake.happenings import Kind


async def test_each_deed_is_told_once_with_its_doer(rig, github, repo, writer, sync):
    await repo.commit({"a.py": "1"}, branch="fix")
    await repo.commit({"b.py": "1"}, branch="next")
    heard = []

    async def deeds():
        await sync()
        states = (await rig.happenings(Kind.STATE))[len(heard) :]
        heard.extend(states)
        rig.advance(2)
        known = rig.repositories.get(repo.id)
        found = [(d, await doer(rig.client, known, s, d)) for s in states for d in s.deeds]
        return [(deed.label or deed.act, by and by.login) for deed, by in found]

    pull = await repo.open_pull("fix", draft=True)
    assert await deeds() == [("opened", "operator")]
    await pull.push({"a.py": "2"}, by=writer)
    await pull.mark_ready()
    await pull.label("review", by=writer)
    assert await deeds() == [("pushed", "writer"), ("ready", "operator"), ("review", "writer")]
    await pull.comment("Nothing changes")
    assert await deeds() == []
    await pull.convert_to_draft(by=writer)
    await pull.close()
    assert await deeds() == [("drafted", "writer"), ("closed", "operator")]
    await pull.reopen(by=writer)
    github.call(None, "PATCH", pull.pull_path, {"base": "next"})
    assert await deeds() == [("reopened", "writer"), ("retargeted", "operator")]
    await pull.mark_ready()
    await pull.merge(by=writer)
    assert await deeds() == [("ready", "operator"), ("merged", "writer")]


async def test_a_webhook_does_not_sign_what_someone_else_did(rig, github, repo, writer):
    await repo.commit({"a.py": "1"}, branch="fix")
    github.webhooks.send_to(rig.intake.webhook)
    pull = await repo.open_pull("fix")
    github.webhooks.drop()
    await pull.push({"a.py": "2"}, by=writer)
    await pull.label("review")
    await rig.hear()
    state = (await rig.happenings(Kind.STATE))[-1]
    pushed, labelled = state.deeds
    assert (pushed.by, labelled.by.login) == (None, "operator")
    assert (await doer(rig.client, rig.repositories.get(repo.id), state, pushed)).id == writer.id
