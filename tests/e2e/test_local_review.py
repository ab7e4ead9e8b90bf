"""`crewline review`, through the real executable and across `kill -9`."""

import os
import signal
import subprocess
from contextlib import closing

from crewline.app.lock import running
from tests.app.installation import EXECUTABLE, Installation
from tests.app.test_api import Api
from tests.bot.review.studio import Project, integration
from tests.review_eval.reading import read_findings
from tests.support.waiting import eventually

CHANGE = {
    "one.sh": "echo 2 # BUG repro: [ $(sh one.sh) = 1 ] || { echo FAULT: not one; exit 1; }\n",
    "notes": "BUG repro: no-such-program\nBUG, but MISTAKEN\nBUG nit \x1b[2J\n",
}


async def test_findings_are_proven_or_refuted(tmp_path, standin_agent):
    crewline, project = Installation(tmp_path), Project(tmp_path / "p", {"one.sh": "echo 1\n"})
    project.commit(CHANGE)
    crewline.configure(
        integrations=dict.fromkeys(("claude-code", "second"), integration(standin_agent))
    )
    gate = "run: until [ -e ~/go ]; do touch ~/waiting; sleep 0.05; done"
    with closing(crewline):  # Nothing runs yet, as for someone who tries it the first time.
        with subprocess.Popen(
            [EXECUTABLE, "review", "--json", "--focus", gate],
            cwd=project.folder,
            env=crewline.env,
            stdout=subprocess.PIPE,
        ) as review:
            try:
                agents = crewline.home.places.state / "agents"
                [waiting] = await eventually(
                    lambda: list(agents.glob("*/home/waiting")), timeout=30
                )
                os.kill(running(crewline.home).pid, signal.SIGKILL)  # Its supervisor restarts it.
                waiting.with_name("go").touch()
                printed, _ = review.communicate(timeout=60)
            finally:
                review.kill()
        assert review.returncode == 0
        places = [(each.path, each.line) for each in read_findings(printed)]
        assert places == [("one.sh", 1), ("notes", 1)]

        shown = crewline.run("reviews", "show", "1")
        assert "fails on the head and passes on the base.\n    FAULT: not one\n" in shown
        assert "could not run.\n  second tried to refute it, and could not." in shown
        assert "2 findings, 1 folded away, 1 refuted. Read 2 of 2 files." in shown
        assert "\x1b" not in shown

        with crewline.client() as client:
            api, where = Api(client, crewline.home.places), {"folder": str(project.folder)}
            for base, error in ("--all", "no branch or commit"), ("HEAD", "has no commit that"):
                assert error in api("POST", "/reviews", where | {"base": base}, 400)["error"]
            assert api("GET", "/reviews/1")["is_complete"]
            assert api("POST", "/reviews", where | {"base": "HEAD~1"})["state"] == "running"
            assert api("POST", "/reviews/2/cancel")["state"] == "cancelled"
    assert "Traceback" not in crewline.home.log_file.read_text()


def test_a_stopped_app_is_not_started_by_a_review(tmp_path, github):
    crewline = Installation(tmp_path)
    crewline.connect(github)
    with closing(crewline):
        assert "Start it with `crewline start`" in crewline.run("review", status=1)
