import pytest

from crewline.runner.errors import NotFound
from crewline.runner.sandbox import run_to_end
from crewline.runner.settings import RunnerSettings
from crewline.runner.shell import shell


async def test_a_shell_opens_where_the_agent_works(team, tmp_path):
    (tmp_path / "mine").touch()
    team.settings["groups"]["g"]["folder"] = str(tmp_path)
    team.settings["groups"]["g"]["agents"][1]["workspace"] = "own"
    await team.open()

    async def listing(name):
        async with shell(RunnerSettings(**team.settings), team.places, name) as launch:
            commands = f"ls; ls {team.places.database}".encode()
            return (await run_to_end(launch, stdin=commands, timeout=20)).stdout

    assert await listing("g") == await listing("Ann Lee") == b"mine\n"
    assert await listing("bob") == await listing(None) == b""
    with pytest.raises(NotFound, match="Did you mean `bob`"):
        await listing("bobb")
