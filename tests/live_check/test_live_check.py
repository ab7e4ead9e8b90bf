import json
import re
import subprocess

import pytest

from crewline.runner.errors import UserError
from tests.support.deployment import Deployment
from tests.support.tools import ROOT

from . import guards
from .trial import FILE, main

COMMITTING = {"when": FILE, "steps": [f"run: echo Hello > {FILE}; git add .; git commit -qm Hi"]}
FAILING = {"when": "plover", "steps": ["fail: invalid_request The model is gone"]}


async def test_it_tries_the_main_job_in_a_scratch_repository_alone(
    github, standin_agent, tmp_path, monkeypatch, capsys
):
    scratch = github.add_repository("acme/Crew-Scratch")
    public = github.add_repository("acme/public-scratch", private=False)
    used = github.add_repository("acme/scratchpad")
    await used.open_issue("Real work")
    (cues := tmp_path / "cues").mkdir()
    with Deployment(tmp_path, github) as crewline:
        crewline.use_agent(standin_agent, STANDIN_CUES=str(cues / "cues.json"))
        crewline.config["integrations"]["claude-code"]["read"] = [str(cues)]
        crewline.config["github"] |= {"writes": {"burst": 80}, "overview": False}
        await crewline.start()
        monkeypatch.setenv("CREWLINE_HOME", str(crewline.home.root))
        env = {"REPO": scratch.full_name, guards.TOKEN: f"{github.operator.token}\n"}

        for change, words in (
            ({"REPO": ""}, "Name a scratch repository"),
            ({"REPO": "scratch/widgets"}, "no `scratch` in its name"),
            ({"REPO": public.full_name}, "is public"),
            ({"REPO": used.full_name}, "#1 is not from a live check"),
            ({"REPO": "acme/no-scratch"}, "404.*\n.*repository's name"),
            ({"MINUTES": "soon"}, "Give a number"),
            ({guards.TOKEN: ""}, "Export LIVE_CHECK_TOKEN"),
            ({guards.TOKEN: "ghp_a\nb"}, "holds a space"),
            ({guards.TOKEN: "ghp_wrong"}, "wrong or has expired"),
            ({guards.TOKEN: github.writer.token}, "would not obey"),
        ):
            with pytest.raises(UserError, match=words):
                main(env | change)
        assert [len(each.issues) for each in (scratch, public, used)] == [0, 0, 1]

        (cues / "cues.json").write_text(json.dumps([COMMITTING | {"say": "Done."}]))
        done = subprocess.run(
            ["make", "-s", "live-check", "INSTALL=true"],
            cwd=ROOT,
            env=crewline.environment | env,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert re.findall(r"^ok +\d+\.\d s  (.*)", done.stdout, re.MULTILINE)[1:] == [
            *("Open an issue", "Comment /crew", "👀", "The agent's answer", "🚀"),
            *("Comment /crew pr", "👀", "The pull request", "🚀", "Clean up"),
        ]
        assert github.operator.token not in done.stdout + done.stderr
        [pull] = scratch.pulls
        assert scratch.git.attempt("rev-parse", "--verify", f"refs/heads/{pull.pull.head}") is None

        # What the first run has left does not make the repository count as used.
        (cues / "cues.json").write_text(json.dumps([FAILING | {"say": ""}]))
        with pytest.raises(UserError, match=r"(?s)😕.*The model is gone"):
            main(env)
        assert re.search(r"FAIL .*\nok .* Clean up\n$", capsys.readouterr().out)

        github.deselect(github.installation, unseen := github.add_repository("acme/scratch-2"))
        with pytest.raises(UserError, match="Is the App installed"):
            main(env | {"REPO": unseen.full_name, "MINUTES": "0"})
        assert unseen.issues[1].comments[-1].body == "/crew stop"
        threads = [*scratch.live_issues, *unseen.live_issues]
        assert [each.state for each in threads] == ["closed"] * 4
