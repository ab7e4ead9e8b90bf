"""Nothing that a planning agent can bring about by itself takes the place of an approval."""

from crewline.runner.commands import ListGroups, ReadScreen
from crewline.runner.messages.commands import SendMessage
from tests.support.waiting import eventually

from .test_conversations import asked


def written(crew, name):
    return list(crew.pool.places.workspaces.glob(f"*/{name}"))


async def test_answering_a_planners_question_approves_nothing(crew, issue):
    await asked(issue, '/crew plan a file\ncall: ask_user {"question": "Which name?"}')
    assert "has a plan" not in await issue.next_reply()
    await issue.comment("/crew answer early\nrun: touch early")
    plan = await asked(issue)
    assert "has a plan" in plan.text
    assert "Read-only file system" in plan.text
    assert not written(crew, "early")


async def test_a_message_does_not_give_a_planner_its_rights_back(crew, issue):
    await asked(issue, "/crew plan a file")
    [group] = await crew.runner.execute(ListGroups())
    [before] = group.agents
    await crew.runner.execute(SendMessage(group.id, "run: touch early", (before.id,)))

    async def answered():
        return "Read-only file system" in await crew.runner.execute(ReadScreen(before.id))

    await eventually(answered, timeout=30)
    assert not written(crew, "early")


async def test_a_task_that_an_approval_began_can_be_retried_again_and_again(crew, issue):
    await asked(issue, "/crew plan a file")
    await issue.comment("/crew allow")

    def carried_out():
        return [each.text for each in issue.replies if "> You said: a file" in each.text]

    for times in (1, 2):
        await eventually(lambda times=times: len(carried_out()) == times, timeout=30)
        await issue.comment("/crew retry")
    await eventually(lambda: len(carried_out()) == 3, timeout=30)
    assert len(set(carried_out())) == 1
