"""`crewline run` through the real executable, and the verbs that show tasks."""

import re
import subprocess

from tests.app.in_process import run_verb
from tests.app.installation import EXECUTABLE
from tests.standins.github.git import ENVIRONMENT
from tests.support.pool import API_KEY


def test_run_works_in_a_clone_and_tells_the_truth(crewline, standin_agent):
    integration = {"command": [str(standin_agent)], "env": {"ANTHROPIC_API_KEY": API_KEY}}
    crewline.configure(integrations={"claude-code": integration}, roles={"fixer": {"model": "m"}})
    (project := crewline.folder / "project").mkdir()
    (project / "a.txt").write_text("committed\n")
    script = "git init -q && git add . && git -c user.name=a -c user.email=a@b.c commit -qm a"
    subprocess.run(["sh", "-c", script], cwd=project, env=ENVIRONMENT, check=True)
    (project / "request.md").write_text("\ufeffrun: cat a.txt && echo new > a.txt # é\n")
    with crewline.detached():
        command = [EXECUTABLE, "run", "request.md", "--role", "fixer"]
        env = crewline.env | {"PYTHONIOENCODING": "ascii"}
        done = subprocess.run(
            command, cwd=project, env=env, capture_output=True, text=True, timeout=60
        )
        assert done.returncode == 0, done.stderr
        assert re.fullmatch(r"You said: run: cat .*\\xe9\n+committed\n+", done.stdout)
        assert re.search(r"a\.txt.*crewline group diff run-", done.stderr, re.DOTALL)
        assert (project / "a.txt").read_text() == "committed\n"
        assert "No such file" in crewline.run("run", "reqest.md", status=1)
        assert "Task 2 failed (crash)" in crewline.run("run", "crash:", status=1)
        assert re.search(r"1 +run-\w+ +done .* claude-code/m ", run_verb(crewline, "tasks", "list"))
        assert "run-" not in run_verb(crewline, "status") + run_verb(crewline, "group", "list")
        [finished, _] = re.findall(r"run-\w+", run_verb(crewline, "group", "list", "--sides"))
        assert "+new" in run_verb(crewline, "group", "diff", finished)
        assert re.search(r"state +failed \(crash\)", run_verb(crewline, "tasks", "show", "2"))
        assert re.search(r"model +m +roles.fixer.model", run_verb(crewline, "explain", "fixer"))
