from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from crewline.runner.tasks.schedule import Claim, schedule
from crewline.runner.tasks.scheduler import Scheduler


def claim(task, lane=None, **facts):
    usual = {"root": task, "lane": lane or f"g{task}", "workspace": f"w{task}"}
    return Claim(f"a{task}", task, **usual | facts)


def test_people_come_first_and_background_leaves_them_a_slot():
    chores = [claim(1, background=True), claim(2, background=True)]
    assert schedule([*chores, claim(3)], [], 1, {}) == {"a3"}
    assert schedule(chores, [], 2, {}) == {"a1"}
    assert schedule(chores, [], 1, {}) == {"a1"}


def test_a_group_with_many_agents_does_not_take_every_slot():
    assert schedule([claim(1, "big"), claim(2, "big"), claim(3)], [], 2, {}) == {"a1", "a3"}


def test_groups_take_turns_however_old_their_tasks_are():
    scheduler, order = Scheduler(lambda: 1, lambda agent: None), []
    queues = {"busy": [1, 2, 3, 4], "late": [5, 6]}
    while queues:
        for name, tasks in queues.items():
            scheduler.ask(Claim(name, tasks[0], tasks[0], name, name))
        [name] = filter(scheduler.holding, queues)
        order.append(queues[name].pop(0))
        if not queues[name]:
            del queues[name]
            scheduler.release(name)
    assert order == [1, 5, 2, 6, 3, 4]


def test_a_wait_for_a_person_frees_the_slot_and_keeps_the_workspace():
    claims = [claim(1, paused=True), claim(2, workspace="w1"), claim(3)]
    assert schedule(claims, ["a1"], 1, {}) == {"a1", "a3"}


def test_children_share_their_roots_slot():
    assert schedule([claim(1), claim(2), claim(3, root=1)], ["a1"], 1, {}) == {"a1", "a3"}


@st.composite
def forests(draw):
    """Each task's claim, and its parent."""
    tasks = {}
    for task in range(1, draw(st.integers(1, 12)) + 1):
        parent = draw(st.sampled_from([None, *tasks]))
        agent, lane = draw(st.integers(0, 5)), f"g{draw(st.integers(0, 2))}"
        own = Claim(f"a{agent}", task, task, lane, f"w{agent // 2}", draw(st.booleans()))
        if parent:
            above = tasks[parent][0]
            own = replace(own, root=above.root, lane=above.lane, background=above.background)
        tasks[task] = own, parent
    return tasks


@settings(max_examples=200, derandomize=True, deadline=None)
@given(forests(), st.integers(1, 3), st.randoms(use_true_random=False))
def test_every_forest_finishes_within_the_rules(tasks, cap, random):
    """A parent has a turn to start its children, and another once they have all ended."""
    scheduler = Scheduler(lambda: cap, lambda agent: None)
    agents = sorted({each.agent for each, _ in tasks.values()})
    ready, begun, ended = [task for task in tasks if tasks[task][1] is None], set(), set()

    def children(task):
        return {child for child in tasks if tasks[child][1] == task}

    while ready:
        for agent in random.sample(agents, len(agents)):
            if head := next((tasks[task][0] for task in ready if tasks[task][0].agent == agent), 0):
                scheduler.ask(head)
        held = list(filter(None, map(scheduler.holding, agents)))
        assert held, "deadlock"
        assert len({each.root for each in held}) <= cap
        assert len({each.workspace for each in held}) == len(held)
        turn = random.choice(held)
        ready.remove(task := turn.task)
        scheduler.release(turn.agent)
        if children(task) and task not in begun:
            begun.add(task)
            ready += sorted(children(task))
        else:
            ended.add(task)
            if (parent := tasks[task][1]) and children(parent) <= ended:
                ready.append(parent)
    assert ended == set(tasks)


def test_a_task_that_cannot_get_a_run_gives_way_to_one_whose_run_cannot_end():
    stalled = claim(1, stalled=True)
    assert schedule([stalled, claim(2)], ["a1"], 1, {}) == {"a1"}
    assert schedule([stalled, claim(2, pinned=True)], ["a1"], 1, {}) == {"a2"}
