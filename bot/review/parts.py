"""Splits a large review into subtasks, and keeps track of them."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

from crewline.bot.review import prompts, staffing, store
from crewline.bot.review.calls import Module
from crewline.bot.review.desk import Desk
from crewline.bot.review.scope import Verdict, within
from crewline.bot.review.settings import ReviewSettings
from crewline.bot.review.staffing import Post
from crewline.bot.review.values import File, Part, Review
from crewline.runner.errors import UserError
from crewline.runner.subtasks.commands import CreateSubtask
from crewline.runner.tasks.commands import GetTask
from crewline.runner.values import TaskState


def accepted(review: Review) -> list[File]:
    """Those that this round has to read."""
    return [file for file in review.files if file.verdict == Verdict.REVIEW and not file.is_carried]


def size(files: Sequence[File], settings: ReviewSettings) -> float:
    """Above 1, they are too much for one agent."""
    lines = sum(file.entry.added + file.entry.removed for file in files)
    return max(lines / settings.large_lines, len(files) / settings.large_files)


def plan(
    review: Review, modules: Sequence[Module], design: bool, settings: ReviewSettings
) -> tuple[Part, ...]:
    files = accepted(review)
    paths = tuple(file.path for file in files)
    if size(files, settings) <= 1:
        raise UserError("This change is small enough for one agent. Review it yourself.")
    if len(modules) > settings.modules:
        raise UserError(f"A review takes up to {settings.modules} modules.")
    shares = [(each.title, within(paths, each.paths)) for each in modules]
    parts = [
        Part(f"module-{number}", "module", title, share)
        for number, (title, share) in enumerate(shares or _evenly(files, settings), 1)
    ]
    parts.append(Part("tests", "tests", "Test audit", paths))
    if design and review.merge_base and review.request.requirements.strip():
        parts.append(Part("design", "design", "Independent design"))
    return tuple(parts)


async def start(desk: Desk, review: Review, parent: int) -> Review:
    """Safe to repeat. A part that cannot be had has failed, and its files stay with the lead."""
    crew, started = desk.crew, {}
    rules = await prompts.rules(crew.runner, review, desk.settings.rules)
    for part in review.parts:
        if part.task or part.state != "running":
            continue
        checkout, is_design = review.request.checkout, part.kind == "design"
        if is_design:
            checkout = replace(checkout, ref=None, commit=review.merge_base)
        child = CreateSubtask(
            *(prompts.for_part(crew.home, review, part), part.title, parent),
            role=await staffing.part_role(crew.runner, part.kind),
            key=part.name,
            checkout=checkout,
            isolated=is_design,
            documents=() if is_design else rules,
            data=Post(review.id, part.name).data,
        )
        try:
            started[part.name] = replace(part, task=(await crew.runner.execute(child)).task.id)
        except UserError:
            started[part.name] = replace(part, state="failed")
    return await _update(desk, review.id, started)


async def refresh(desk: Desk, number: int) -> Review:
    """A part is done only if its task ended well, and it has made its report."""
    review, ended = await desk.running(number), {}
    for part in review.parts:
        if part.task and part.state == "running":
            task = await desk.crew.runner.execute(GetTask(part.task))
            report = await store.report(desk.crew.db, number, part.name)
            if task.state == TaskState.DONE and (report.is_submitted or part.kind == "design"):
                ended[part.name] = replace(part, state="done")
            elif task.ended_at:
                ended[part.name] = replace(part, state="failed")
    return await _update(desk, number, ended) if ended else review


async def _update(desk: Desk, number: int, by_name: dict[str, Part]) -> Review:
    def alter(review: Review) -> Review:
        return replace(review, parts=tuple(by_name.get(each.name, each) for each in review.parts))

    return await desk.amend(number, alter)


def _evenly(files: Sequence[File], settings: ReviewSettings) -> list[tuple[str, tuple[str, ...]]]:
    """Runs of about equal size, in the order of their paths, which keeps a folder together."""
    count = min(settings.modules, ceil(size(files, settings)))
    weights = {file.path: size([file], settings) for file in files}
    each, so_far = sum(weights.values()) / count, 0.0
    runs: dict[int, list[str]] = {}
    for path in sorted(weights):
        runs.setdefault(int((so_far + weights[path] / 2) / each), []).append(path)
        so_far += weights[path]
    return [
        (f"Module {number} of {len(runs)}", tuple(run))
        for number, run in enumerate(runs.values(), 1)
    ]
