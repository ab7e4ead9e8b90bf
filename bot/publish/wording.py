"""Everything that the bot says about tasks. Arguments that hold text are already filtered."""

from collections.abc import Iterable
from dataclasses import dataclass

from crewline.runner.phrases import paragraphs
from crewline.runner.values import Activity, Cause, TaskState


@dataclass(frozen=True)
class Notice:
    """Anyone may read `headline` and `next_step`. `detail` is for private places only."""

    headline: str
    next_step: str
    detail: str = ""


# What happened, and what to do about it.
_FAILURES = {
    Cause.LOGIN: (
        "{cli} is not logged in",
        "Run `crewline auth {integration}` on the machine that runs Crewline, then ask again.",
    ),
    Cause.USAGE_LIMIT: (
        "{cli} has reached its usage limit",
        "Ask again once the limit has reset. The work so far is kept.",
    ),
    Cause.PAUSED: ("all work is paused", "Run `crewline resume`, then ask again."),
    Cause.BUDGET: ("a budget is used up", "Raise `budgets` in `config.yaml`, then ask again."),
    Cause.MODEL: (
        "the model answered with an error",
        "Ask again in a moment. If it keeps happening, check the model in `config.yaml` and your"
        " provider's status page.",
    ),
    Cause.LAUNCH: (
        "{cli} would not start",
        "Run `crewline doctor` on the machine that runs Crewline, then ask again.",
    ),
    Cause.CREDENTIAL: (
        "{cli} would run an outsider's code where that code could read a credential",
        "Comment `/crew use <integration>` with one whose key stays outside the sandbox, such as"
        " Claude Code or one that has only an API key, and then `/crew retry`. Or only have it"
        " read, with `/crew review`. To take the risk, set"
        " `integrations.{integration}.expose_to_outsiders: true` in `config.yaml`.",
    ),
    Cause.SET_UP: (
        "the repository's set-up command failed",
        "Mend `setup` under `repositories` in config.yaml, then comment `/crew retry`."
        " If you retry without a change, the agent starts anyway and is told.",
    ),
    Cause.WORKSPACE: (
        "the repository could not be cloned or checked out",
        "Check that the App may read it and that the branch still exists, then ask again."
        " `crewline doctor` tests the App's access.",
    ),
    Cause.CRASH: (
        "the agent crashed",
        "Its work so far is kept. Comment `/crew carry on` to start it again.",
    ),
    Cause.TIME_LIMIT: (
        "the task reached its time limit",
        "The work so far is kept. Comment `/crew carry on` to continue, or raise"
        " `defaults.timeout_minutes` in `config.yaml`.",
    ),
    Cause.RESOURCE_LIMIT: (
        "the agent took more of the machine than it may",
        "Its work so far is kept. Comment `/crew carry on` with a way to use less, or raise the"
        " limit under `limits` in `config.yaml`.",
    ),
    Cause.NOT_RECEIVED: (
        "the agent never confirmed that it got the request",
        "Ask again. If it keeps happening, look at its screen with `crewline attach {agent}`.",
    ),
    Cause.NO_RESULT: (
        "the agent stopped without giving an answer",
        "Its work is kept. Comment `/crew sum up what you did` to hear how far it got.",
    ),
    Cause.GAVE_UP: ("the agent could not do it", "Its reasons are in the details."),
    Cause.INTERRUPTED: (
        "the agent was interrupted",
        "Its work so far is kept. Comment `/crew carry on` to continue.",
    ),
    Cause.FORGOTTEN: (
        "the machine that it was on has been restored from a backup",
        "The workspace is as it was at that backup. Ask again.",
    ),
    Cause.MACHINE: (
        "the machine that it was on is gone",
        "`crewline runner list` says what its group waits for. Ask again once that has moved.",
    ),
    Cause.INTERNAL: (
        "Crewline ran into a fault of its own",
        "Ask again. If it keeps happening, please report it with the service's log.",
    ),
}
_HOLDS = {
    Cause.LOGIN: "Run `crewline auth {integration}` on the machine that runs Crewline. ",
    Cause.BUDGET: "Comment `/crew allow` to spend more. ",
}

_LINES_UNFOLDED = 10

NOTICES_TITLE = "Crewline notices"
NOTICES_BODY = (
    "Details that do not belong in a public thread arrive here: why a task failed or is held, and"
    " what an agent is asking."
)


def _fill(template: str, agent: str, integration: str) -> str:
    cli = f"`{integration}`" if integration else "the agent's CLI"
    return template.format(agent=agent, cli=cli, integration=integration or "<integration>")


def cause_of(cause: Cause, integration: str) -> str:
    return _fill(_FAILURES[cause][0], "", integration)


def answer(login: str, text: str, agent: str = "") -> str:
    """`agent` is named where there are several."""
    by = f" `{agent}` answers:" if agent else ""
    return f"@{login}{by}\n\n{text or 'Done. The agent had nothing to add.'}"


def failed(cause: Cause, agent: str, integration: str, detail: str) -> Notice:
    next_step = _fill(_FAILURES[cause][1], agent, integration)
    headline = f"I couldn't finish this: {cause_of(cause, integration)}."
    return Notice(headline, next_step, _folded_if_long(detail))


def held(
    cause: Cause, agent: str, integration: str, detail: str, *, is_local: bool = False
) -> Notice:
    why = "work on its machine is paused" if is_local else cause_of(cause, integration)
    return Notice(
        f"This is on hold: {why}.",
        _fill(_HOLDS.get(cause, ""), agent, integration)
        + "Your task is kept and will go on by itself. To drop it, comment `/crew cancel`.",
        detail,
    )


def prompt_opened(agent: str, prompt: str) -> Notice:
    return Notice(
        "The agent is asking something that only a person can answer.",
        f"Answer it at the keyboard with `crewline attach {agent}`, or drop the task with"
        " `/crew cancel`.",
        prompt,
    )


def session_lost() -> Notice:
    return Notice(
        "The agent's earlier session could not be resumed, so it has started a new one.",
        "Its files are as it left them, and it reads this thread again. There is nothing that you"
        " need to do.",
    )


def login_restored(integration: str) -> Notice:
    return Notice(
        f"The login of `{integration}` was damaged or replaced, so I have put yours back and"
        " restarted the agents that share it.",
        "Any of them may have done that, so read their transcripts. Then run"
        f" `crewline auth {integration}` on their machine, for a login that none of them has seen.",
    )


def paused() -> Notice:
    return Notice(
        "The agents here have gone on answering each other with no word from a person, so I"
        " have paused their messages.",
        "Your next request lets them go on. To end it, comment `/crew stop`.",
    )


def notice(login: str, told: Notice, detail: str) -> str:
    return paragraphs(f"@{login} {told.headline}", detail, told.next_step)


def details_elsewhere(*, in_control_repository: bool) -> str:
    place = "the control repository" if in_control_repository else "`crewline status`"
    return f"This thread is public, so the details are in {place}."


def forwarded(thread: str, url: str, told: Notice) -> str:
    """Without the next step, whose commands belong in the thread itself."""
    return paragraphs(f"[{thread}]({url}): {told.headline}", told.detail)


def part(number: int, parts: int) -> str:
    return f"<sub>Part {number} of {parts}</sub>"


def cut_short(parts: int) -> str:
    return (
        f"<sub>Part {parts} of {parts}.</sub> **The rest is left out:** a reply has at most {parts}"
        " parts. Ask for a shorter version, or for the text in a file."
    )


NOWHERE_PRIVATE = (
    "This thread is public, so that is not shown here. Set `github.control_repository` to a private"
    " repository to get it there."
)
STATUS_ELSEWHERE = "This thread is public, so the status is in the issue where the work began."
NO_AGENT = "No agent has worked here yet. Comment `/crew` and what you would like done."
BUSY = {
    Activity.STARTING: "🟡 **Starting**",
    Activity.WORKING: "🔵 **Working**",
    Activity.WAITING: "🟠 **Waiting**",
    Activity.STUCK: "🟠 **Stuck**",
    Activity.CRASHED: "🔴 **Crashed**",
}
QUEUED = "🟡 **Queued**"
AT_REST = {Activity.STOPPED: "⚪ **Stopped**", Activity.CRASHED: "🔴 **Crashed**"}
IDLE = "🟢 **Idle**"
ENDINGS = {
    TaskState.DONE: "✅ Done",
    TaskState.FAILED: "❌ Failed",
    TaskState.CANCELLED: "🚫 Cancelled",
}


def elapsed(seconds: float) -> str:
    """In whole minutes, so that a running task's dashboard does not change with each event."""
    hours, minutes = divmod(int(max(seconds, 0)) // 60, 60)
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min" if minutes else "under a minute"


def took(seconds: float) -> str:
    return f"{max(1, round(seconds))} s" if seconds < 59.5 else elapsed(max(seconds, 60))


def _folded_if_long(detail: str) -> str:
    """On a phone, a whole screen of output would push the next step out of sight."""
    return detail if detail.count("\n") < _LINES_UNFOLDED else folded("Details", detail)


def folded(summary: str, text: str) -> str:
    return text and paragraphs(f"<details><summary>{summary}</summary>", text, "</details>")


def mentions(logins: Iterable[str]) -> str:
    """To begin a line with. It ends in a space, unless it is empty."""
    return "".join(f"@{login} " for login in logins)
