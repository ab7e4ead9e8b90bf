import json

from crewline.runner.events import TaskEnded
from tests.support.waiting import eventually


def call(tool, **arguments):
    return f"call: {tool} {json.dumps(arguments)}"


async def work(crew, issue, *steps):
    """What the steps printed, unfiltered, and the answer as it was posted."""
    before = len(crew.pool.seen(TaskEnded))
    request = "\n".join(["go", *steps])
    comment = await issue.comment(f"/crew {request}")
    await comment.gets_reaction("rocket", timeout=60)
    ended = await eventually(lambda: crew.pool.seen(TaskEnded)[before:])
    return ended[0].task.result.split("\n\n")[1:], issue.replies[-1].body
