from crewline.runner.places import Places
from crewline.runner.service import end_all_runs, open_runner
from crewline.runner.settings import RunnerSettings


async def test_an_agent_answers_with_the_thread_in_view(
    unstarted_crew, issue, operator, standin_agent, tmp_path, short_path
):
    crew = unstarted_crew
    places = Places(tmp_path / "home", tmp_path / "home/state", short_path)
    places.state.mkdir(parents=True)
    agent = {"command": [str(standin_agent)], "env": {"ANTHROPIC_API_KEY": "stand-in"}}
    settings = RunnerSettings(sandbox="none", integrations={"claude-code": agent})
    try:
        async with open_runner(settings, crew.db, places) as crew.runner:
            await crew.start()
            comment = await issue.comment("/crew look\nprompt:")
            reply = await issue.next_reply()
            await comment.gets_reaction("rocket")
            assert reply.startswith(f"@{operator.login}")
            assert "Scripts cannot read the output." in reply

            await issue.comment("/crew wait\nsleep: 60")
            await issue.comment("/crew cancel\n/crew stop")
            assert "Cancelled: wait" in await issue.next_reply()
            assert "Stopped." in await issue.next_reply()
            await crew.stop()
    finally:
        end_all_runs(places)
