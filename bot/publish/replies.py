"""What an event is answered with. No I/O."""

import re
from dataclasses import dataclass
from typing import Literal

from crewline.bot.publish import wording
from crewline.bot.publish.expectations import Expectation
from crewline.bot.publish.filter import OutputFilter
from crewline.runner.events import (
    Event,
    GroupPaused,
    LoginRestored,
    PromptOpened,
    SessionLost,
    TaskEnded,
    TaskHeld,
)
from crewline.runner.values import Cause, Group, TaskState

_MAX_DETAIL = 4000


@dataclass(frozen=True)
class Reply:
    key: str
    content: str | wording.Notice
    verdict: Literal["rocket", "confused"] | None = None
    enclosed: str = ""


def reply_to(
    number: int, event: Event, group: Group | None, expected: Expectation, output: OutputFilter
) -> Reply | None:
    def detail(text: str | None) -> str:
        return output.code(text, _MAX_DETAIL) if text and text.strip() else ""

    def integration(agent_id: str) -> str:
        agents = group.agents if group else ()
        return next((agent.integration for agent in agents if agent.id == agent_id), "")

    match event:
        case TaskEnded(task=task) | TaskHeld(task=task) if task.key != expected.task_key:
            return None  # It was not asked for on GitHub.
        case TaskEnded(task=task) if task.state is TaskState.DONE:
            names = {agent.id: agent.name for agent in (group.agents if group else ())}
            name = names.get(task.agent, task.agent) if len(names) > 1 else ""
            by = name if re.fullmatch(r"[\w. -]*", name) else task.agent
            text = wording.answer(expected.login, output.markdown(task.result or ""), by)
            return Reply(f"outcome:{task.key}", text, "rocket")
        case TaskEnded(task=task) if task.state is TaskState.FAILED:
            cause = task.cause or Cause.INTERNAL
            told = wording.failed(cause, task.agent, integration(task.agent), detail(task.result))
            return Reply(f"outcome:{task.key}", told, "confused")
        case TaskHeld(task=task, cause=cause, is_told=False):
            cli, why = integration(task.agent), detail(event.detail)
            told = wording.held(cause, task.agent, cli, why, is_local=event.is_local)
            return Reply(f"held:{task.key}:{cause}", told)
        case PromptOpened(agent=agent):
            return Reply(f"prompt:{number}", wording.prompt_opened(agent.id, detail(event.prompt)))
        case GroupPaused():
            return Reply(f"paused:{number}", wording.paused())
        case SessionLost():
            return Reply(f"session:{number}", wording.session_lost())
        case LoginRestored():
            return Reply(f"login:{number}", wording.login_restored(event.integration))
    return None
