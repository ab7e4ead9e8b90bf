from crewline.runner.commands import ListGroups


async def test_a_new_thread_and_its_task_list_no_groups(unstarted_crew, github, monkeypatch):
    crew, asked, apply = unstarted_crew, [], unstarted_crew.runner.apply
    monkeypatch.setattr(crew.runner, "apply", lambda each: asked.append(each) or apply(each))
    crew.runner.titles["widgets-2"] = "A standing group of that name"
    await crew.start()
    for _ in range(3):
        await (await github.repo.open_issue()).comment("/crew count the stock")
    await crew.settled()
    groups = {task.group for task in crew.runner.submitted}
    assert groups == {"widgets-1", "acme-widgets-2", "widgets-3"}
    assert sum(isinstance(each, ListGroups) for each in asked) <= 1  # As it starts.
