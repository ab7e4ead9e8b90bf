"""The service's figures, for Prometheus. No label names a repository, a person or a task."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from crewline.app.observe.tally import BOUNDS, TALLY, Durations
from crewline.app.service import Service
from crewline.bot.commands.order import Parts
from crewline.runner.commands import ListGroups
from crewline.runner.decisions.commands import ListDecisions
from crewline.runner.jobs.commands import ListServices
from crewline.runner.jobs.values import ServiceState
from crewline.runner.machines import ListRunners
from crewline.runner.pausing.commands import ListPauses, on_all
from crewline.runner.storage import Reader
from crewline.runner.values import HUB, Activity, Task

_HISTOGRAMS = {
    "task_started": ("task_wait_seconds", "From a task's admission to each receipt by its agent."),
    "task_ended": ("task_seconds", "From a task's admission to its end."),
    "write": ("write_seconds", "From deciding on a comment or reaction to GitHub having it."),
}


@dataclass(frozen=True, eq=False)
class _Gathered(Collector):
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


async def exposition(service: Service) -> bytes:
    metrics = [*_counted(), *await _of_runner(service, service.db)]
    if service.hub:
        metrics += await _of_cluster(service)
    if service.bot:
        metrics += await _of_bot(service.bot.parts)
    registry = CollectorRegistry()
    registry.register(_Gathered(metrics))
    ProcessCollector(registry=registry)
    return generate_latest(registry)


def _counted() -> Iterator[Metric]:
    steps = CounterMetricFamily(
        "crewline_steps", "Steps that requests have taken.", labels=("step", "outcome")
    )
    for labels, count in list(TALLY.steps.items()):
        steps.add_metric(labels, count)
    yield steps
    logged = CounterMetricFamily("crewline_log_records", "By level.", labels=("level",))
    for level in ("warning", "error", "critical"):
        logged.add_metric((level,), TALLY.levels[level])
    yield logged
    for step, (name, meaning) in _HISTOGRAMS.items():
        seen = TALLY.durations.get(step, Durations())
        buckets = zip([*map(str, map(float, BOUNDS)), "+Inf"], accumulate(seen.counts), strict=True)
        yield HistogramMetricFamily(f"crewline_{name}", meaning, list(buckets), seen.total)


async def _of_runner(service: Service, db: Reader) -> list[Metric]:
    tasks = await _counts(
        db,
        "SELECT iif(waiting, 'waiting', iif(cause IS NULL, state, 'held')), count(*)"
        " FROM tasks INDEXED BY open_tasks_of_agent WHERE ended_at IS NULL GROUP BY 1",
    )
    agents = await _counts(db, "SELECT activity, count(*) FROM agents WHERE NOT removed GROUP BY 1")
    [[runs, jobs, decisions]] = await db.all(
        "SELECT (SELECT count(*) FROM runs WHERE ended_at IS NULL),"
        " (SELECT count(*) FROM jobs WHERE ended_at IS NULL),"
        " (SELECT count(*) FROM decisions WHERE state = 'open')"
    )
    if service.hub:
        listed = await service.execute(ListGroups(sides=True))
        for group in (each for each in listed if each.runner != HUB):
            tasks.update(_state_of(task) for task in group.open_tasks)
            agents.update(str(agent.activity) for agent in group.agents)
            runs += sum(agent.running for agent in group.agents)
            jobs += len(group.jobs)
        decisions = len(await service.execute(ListDecisions()))
    states = [each.state for each in await service.execute(ListServices())]
    services = {str(state): states.count(state) for state in ServiceState}
    open_tasks = {state: tasks[state] for state in ("queued", "running", "waiting", "held")}
    return [
        _gauge(
            "paused",
            "1 while all work is paused.",
            bool(on_all(await service.execute(ListPauses()))),
        ),
        _gauge(
            "config_problem", "1 while config.yaml is not in use.", bool(service.config_problem)
        ),
        _gauges("open_tasks", "Tasks that have not ended.", "state", open_tasks),
        _gauges("agents", "Agents.", "activity", {str(a): agents.get(a, 0) for a in Activity}),
        _gauges("services", "Declared services.", "state", services),
        _gauge("runs", "Live agent processes.", runs),
        _gauge("jobs", "Jobs that have not ended.", jobs),
        _gauge("open_decisions", "Decisions that wait for a person.", decisions),
        _gauge("database_bytes", "Without its log.", service.home.database.stat().st_size),
    ]


async def _of_cluster(service: Service) -> list[Metric]:
    machines = await service.execute(ListRunners())
    found = Counter(each.condition for each in machines)
    conditions = ("ready", "invited", "away", "lost", "draining", "drained", "revoked")
    stranded = sum(each.groups for each in machines if each.state in ("lost", "revoked"))
    return [
        _gauges("runners", "Machines, with the hub.", "state", {c: found[c] for c in conditions}),
        _gauge("stranded_groups", "Groups on a runner that is lost or revoked.", stranded),
    ]


async def _of_bot(parts: Parts) -> list[Metric]:
    [[unsettled]] = await parts.db.all("SELECT count(*) FROM inbox WHERE outcome IS NULL")
    # A dashboard's row is as old as its first version.
    [[unsent, oldest]] = await parts.db.all(
        "SELECT count(*), min(created_at) FILTER (WHERE form = 'comment')"
        " FROM outbox WHERE state = 'pending'"
    )
    left = GaugeMetricFamily(
        "crewline_github_quota_remaining", "This hour.", labels=("installation", "resource")
    )
    for installation in sorted({each.installation for each in parts.repositories.all()}):
        for resource in ("core", "graphql"):
            if quota := parts.github.limits.quota(installation, resource):
                left.add_metric((str(installation), resource), quota.remaining)
    age = time.time() - oldest if oldest else 0
    return [
        _gauge("inbox_pending", "Entries that have not been dealt with.", unsettled),
        _gauge("outbox_pending", "Writes that GitHub does not have yet.", unsent),
        _gauge("outbox_oldest_comment_seconds", "The age of the oldest unsent comment.", age),
        left,
    ]


async def _counts(db: Reader, query: str) -> Counter[str]:
    return Counter({row[0]: row[1] for row in await db.all(query)})


def _state_of(task: Task) -> str:
    return "waiting" if task.waiting else "held" if task.cause else str(task.state)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"crewline_{name}", meaning, float(value))


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, int]) -> Metric:
    family = GaugeMetricFamily(f"crewline_{name}", meaning, labels=(label,))
    for each, value in values.items():
        family.add_metric((each,), value)
    return family
