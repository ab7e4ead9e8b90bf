"""Looking after memory, through its verbs and a real service."""

import json

from crewline.runner.memory.values import MAX_FILES
from tests.app.in_process import run_verb
from tests.app.team import running_team
from tests.support.waiting import eventually


async def test_a_note_is_added_given_exported_edited_and_dropped(tmp_path):
    def memory(*arguments, **options):
        return run_verb(crewline, "memory", *map(str, arguments), **options)

    (tmp_path / "home").mkdir()
    with running_team(tmp_path / "home") as crewline, crewline.client() as client:
        assert "Did you mean `shared`?" in memory("add", "shard", "x", status=1)
        note = memory("add", "team", "We never", "mock the database.", "--topics", "Tests")[:12]
        assert note in memory("search", "mocking", "datab", "--topic", "tests")
        task = client.post("/api/groups/team/tasks", json={"text": "Mock it"}).json()["id"]
        await eventually(lambda: client.get(f"/api/tasks/{task}/memory").json()["injections"])
        assert "it matches: mock" in memory("given", task)

        folder = tmp_path / "notes"
        memory("export", folder)
        file = folder / f"{note}.md"
        file.write_text(file.read_text() + "Freeze the clock.\n")
        for number in range(MAX_FILES):
            (folder / f"n{number}.md").write_text(f"---\naudience: shared\n---\nRule {number}")
        (folder / "z.md").write_text("No audience.")
        assert "z.md: It names no `audience`" in memory("import", folder, status=1)
        assert len(client.get("/api/memory/accounts").json()) == 1
        (folder / "z.md").unlink()
        (folder / "._n1.md").write_bytes(b"\0\xff")
        assert f"{MAX_FILES} added, 1 changed, 0 unchanged" in memory("import", folder)
        assert f"Wrote {MAX_FILES + 1} accounts" in memory("export", tmp_path / "all")

        assert "mock" in memory("drop", note, "--containing", "never mock")
        again = {"audience": "team", "text": "We never mock the database."}
        first = client.post("/api/memory/accounts", json=again | {"topics": ["x"]}).json()
        assert client.post("/api/memory/accounts", json=again).json() == first
        left = json.loads(memory("show", note, "--json"))
        assert {left["title"], left["body"], left["summary"]} == {"Freeze the clock."}
