import pytest

from crewline.bot.coordinator.codebase import named_in
from tests.support.waiting import eventually

FORM = "### Start\n\n/crew do the task below\n\n### Repository\n\n{}\n\n### Task\n\nTidy up."


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("Fix it.\r\n\r\nRepository: acme/widgets\r\n", "acme/widgets"),
        ("**Repository:** `Acme/Widgets`.", "acme/widgets"),
        ("- repository: https://github.com/acme/widgets.git", "acme/widgets"),
        (FORM.format("acme/widgets"), "acme/widgets"),
        (FORM.format("_No response_"), None),
        ("> Repository: acme/widgets", None),
        ("```\nRepository: acme/widgets\n```", None),
        ("<!--\nRepository: acme/widgets\n-->", None),
        ("Repository: the one with the and/or bug", None),
    ],
)
def test_what_names_a_repository(body, name):
    assert named_in(body) == name


async def checkouts(crew):
    await crew.settled()
    return [int(task.checkout.repository) for task in crew.runner.submitted]


async def test_a_field_or_a_line_chooses_the_checkout_for_good(crew, control, repo):
    filed = await control.open_issue("A form", FORM.format(repo.full_name))
    assert await checkouts(crew) == [repo.id]
    await filed.edit(FORM.format(control.full_name))
    await filed.comment("go on")
    written = await control.open_issue("A line", f"Repository: {repo.full_name}")
    await written.comment("look")
    assert await checkouts(crew) == [repo.id] * 3
    await (await control.open_issue("None", "No name.")).comment("look")
    assert (await checkouts(crew))[-1] == control.id

    await written.comment(f"look again\nRepository: {control.full_name}")
    assert f"This issue works on {repo.full_name}" in await written.next_reply()


async def test_only_an_operators_name_counts(crew, control, repo, writer):
    line = f"Repository: {repo.full_name}"
    theirs = await control.open_issue("Theirs", line, by=writer)
    changed = await control.open_issue("Changed", "Tidy up.")
    await changed.edit(f"Tidy up.\n\n{line}", by=writer)
    await changed.edit(f"Tidy up, please.\n\n{line}")
    unknown = await control.open_issue("Missing from GraphQL", line, by=writer)
    unknown.hub.texts.pop(unknown.id)
    for issue in (theirs, changed, unknown):
        await issue.comment("go")
        assert "no operator is known to have written that" in await issue.next_reply()
    assert await checkouts(crew) == []

    await theirs.comment(f"go\n{line}")
    await eventually(lambda: crew.runner.submitted)
    assert await checkouts(crew) == [repo.id]


async def test_only_an_installed_repository_and_only_from_the_control_one(crew, control, repo):
    unknown = await control.open_issue("Unknown", FORM.format("acme/nothing"))
    assert "not installed on `acme/nothing`" in await unknown.next_reply()
    elsewhere = await repo.open_issue("Elsewhere", FORM.format(control.full_name))
    assert "Only an issue in the control repository" in await elsewhere.next_reply()
    assert await checkouts(crew) == []
