"""Memory's part of the contract."""

import json

from crewline.runner.memory import injection, store
from crewline.runner.memory.values import NOTE, SHARED, Draft

from .rig import wire_text

_NOTE = Draft(SHARED, f"{NOTE}1", "Releases", "Releases travel by zeppelin.")


async def is_given_a_note_once(rig):
    async with rig.db.write() as tx:
        await store.put_checked(tx, [_NOTE])
    task = await rig.submit("plan the release")
    assert (await rig.outcome(task)).state == "done"
    [given] = await injection.of_task(rig.db, task.id)
    assert given.received
    assert given.text in rig.requests[-1].prompts[-1]

    search = {"query": "release"}
    assert _NOTE.body in await rig.output_of(f"call: memory_search {json.dumps(search)}")
    assert wire_text(rig.requests[-1]).count("[notes end ") == 1
