"""The service's state on a small tmpfs, in a mount namespace of its own."""

import json
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from crewline.runner.room import FLOOR_BYTES
from tests.support.deployment import EXECUTABLE
from tests.support.waiting import eventually

# The shell stays in the folder that the mount covers, so it can copy from there.
ON_TMPFS = f"""#!/bin/sh
exec unshare --user --map-root-user --mount sh -ec '
  cd "$CREWLINE_HOME/state"; mount -t tmpfs -o size=96m,mode=700 tmpfs "$PWD"; cp -a ./. "$PWD"
  cd /; exec "$@"' sh {shlex.quote(str(EXECUTABLE))} "$@"
"""


def fill_nearly(file):
    """By a size fixed beforehand, so as not to take the reserve that is given up meanwhile."""
    file.write_bytes(bytes(shutil.disk_usage(file.parent).free - FLOOR_BYTES // 2))


def fill(file):
    with suppress(OSError), file.open("ab", 0) as filler:
        while True:
            filler.write(bytes(1 << 20))


async def test_a_full_disk_pauses_work_says_so_and_loses_nothing(unstarted, repo, tmp_path):
    crewline = unstarted
    crewline.executable = tmp_path / "on-tmpfs"
    crewline.executable.write_text(ON_TMPFS)
    crewline.executable.chmod(0o700)
    crewline.config["limits"] = {"free_disk_mib": 20}
    crewline.config["uptime"] = {"alarm_command": "echo $CREWLINE_ALARM >>alarms"}
    crewline.config["github"]["polling"] = {"active_seconds": 0.2, "quiet_seconds": 0.2}
    await crewline.start()
    state = Path(f"/proc/{crewline.process.pid}/root{crewline.home.state}")
    token = {"Authorization": f"Bearer {crewline.home.token()}"}

    def pauses():
        return crewline.request("GET", "/api/pause", headers=token)[1]

    busy, waiting, unstored = [await repo.open_issue(title) for title in "abc"]
    await busy.comment("/crew run: [ -e began ] || { touch began; sleep 60; }")
    await eventually(lambda: any(state.glob("workspaces/*/began")) and (state / "reserve").exists())
    await eventually(lambda: (state / "reserve").stat().st_size == 16 << 20)

    fill_nearly(state / "filler")
    await waiting.comment("/crew two")
    assert "The disk is full" in await waiting.next_reply()
    assert [each["holder"] for each in pauses()] == ["disk"]

    fill(state / "filler")  # The reserve is gone too.
    await unstored.comment("/crew three")
    status, answer = crewline.request("POST", "/api/pause", json.dumps({}), token)
    assert (status, "disk is full" in answer["error"]) == (507, True)
    alarms = crewline.home.root / "alarms"
    await eventually(lambda: alarms.exists() and "disk" in alarms.read_text())

    (state / "filler").unlink()
    for issue, said in ((busy, "You said:"), (waiting, "You said: two"), (unstored, "said: three")):
        while said not in (reply := await issue.next_reply()):
            assert "The disk is full" in reply
    assert pauses() == []
    _, tasks = crewline.request("GET", "/api/tasks", headers=token)
    assert [task["state"] for task in tasks] == ["done"] * 3
