"""What a person can ask for. Each line makes a REST route, its OpenAPI entry and a CLI verb.

Arguments, schemas and help come from the command's dataclass. The CLI loads this for every verb,
so it imports nothing slow.
"""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

from crewline.app.cluster.commands import InviteRunner, RevokeRunner
from crewline.app.parameters import Parameter, parameters_of
from crewline.app.plugins import commands as plugins
from crewline.app.runs.commands import RunRequest
from crewline.app.runtime import commands as traffic
from crewline.app.threads.commands import ListThreads
from crewline.app.topology import commands as edit
from crewline.app.uptime.commands import GetHealth
from crewline.bot.pulls import commands as pulls
from crewline.bot.review import commands as review
from crewline.bot.why.commands import Why
from crewline.runner import commands as run
from crewline.runner import machines
from crewline.runner.commands import Command
from crewline.runner.decisions import commands as decide
from crewline.runner.history import commands as history
from crewline.runner.jobs import commands as jobs
from crewline.runner.memory import commands as memory
from crewline.runner.memory import learning_commands as learning
from crewline.runner.messages import commands as messages
from crewline.runner.network import commands as network
from crewline.runner.pausing import commands as pausing
from crewline.runner.spending.commands import ListSpending
from crewline.runner.subtasks import commands as sub
from crewline.runner.tasks import commands as tasks
from crewline.runner.transcripts import commands as talk

API = "/api"
CLI_AGENT = "crewline-cli"
PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True, eq=False)
class Operation:
    command: type[Command[Any]]
    route: str
    """The method, and the path below `API`. Other fields go in the query (GET, DELETE) or body."""
    verb: str
    view: str = ""
    """The function of `app/cli/views.py` that prints the answer."""
    says: str = ""
    """Or else a sentence, which can name the command's fields."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Fields that no caller can set."""

    @property
    def method(self) -> str:
        return self.route.split()[0]

    @property
    def path(self) -> str:
        return self.route.split()[1]

    @property
    def help(self) -> str:
        return inspect.getdoc(self.command) or ""

    @property
    def answer(self) -> Any:
        return get_args(vars(self.command)["__orig_bases__"][-1])[0]

    @property
    def parameters(self) -> list[Parameter]:
        return [each for each in parameters_of(self.command) if each.name not in self.fixed]

    def place_of(self, name: str) -> str:
        if f"{{{name}}}" in self.path:
            return "path"
        return "query" if self.method in ("GET", "DELETE") else "body"


_GROUP, _AGENT, _ROLE = "/groups/{group}", "/agents/{agent}", "/roles/{role}"
_MESSAGES, _TASKS = f"{_GROUP}/messages", f"{_GROUP}/tasks"
_THE_OPERATORS = {"holder": run.PERSON}
_BY_A_PERSON = {"sender": None}
_ON_NO_CHECKOUT = {"requester": run.PERSON, "checkout": None, "briefed": False}
_PLAIN_TASK = _ON_NO_CHECKOUT | {"owner": None, "data": "", "memory": None}
_DECISION, _BY_THE_OPERATOR = "/decisions/{number}", {"by": run.PERSON, "key": None}
_JOB, _SERVICE, _OF_ANY_AGENT = "/jobs/{job}", "/services/{service}", {"agent": None}
_TRANSCRIPT = f"{_AGENT}/transcript"
_FILE = "/instructions/file"
_SUBTASK = "/subtasks/{subtask}"
_ACCOUNTS, _ANYWHERE = "/memory/accounts", {"within": None}
_ACCOUNT, _OPERATORS_NOTE = f"{_ACCOUNTS}/{{account}}", {"author": run.PERSON}

OPERATIONS = (
    Operation(messages.SendMessage, f"POST {_MESSAGES}", "send", "sent", fixed=_BY_A_PERSON),
    Operation(messages.ListMessages, f"GET {_MESSAGES}", "messages", "messages"),
    Operation(messages.GetMessage, f"GET {_MESSAGES}/{{number}}", "message", "message"),
    Operation(messages.ResendMessage, f"POST {_MESSAGES}/{{number}}/resend", "resend", "sent"),
    Operation(messages.ListDeadLetters, "GET /dead-letters", "dead-letters", "dead_letters"),
    Operation(messages.ListUnread, "GET /unread", "group unread", "unread"),
    Operation(messages.MarkRead, f"POST {_GROUP}/read", "group read", says="Marked as read."),
    Operation(ListThreads, "GET /threads", "group threads", "threads"),
    Operation(run.SubmitTask, f"POST {_TASKS}", "task", "task", fixed=_PLAIN_TASK),
    Operation(RunRequest, "POST /runs", "run", "task"),
    Operation(tasks.ListTasks, "GET /tasks", "tasks list", "task_list"),
    Operation(tasks.GetTask, "GET /tasks/{task}", "tasks show", "task_detail"),
    Operation(tasks.ExplainRole, "GET /explanation", "explain", "explanation"),
    Operation(run.CancelTask, f"POST {_TASKS}/cancel", "cancel", "task"),
    Operation(decide.ListDecisions, "GET /decisions", "decisions", "decisions"),
    Operation(decide.Allow, f"POST {_DECISION}/allow", "allow", "decision", fixed=_BY_THE_OPERATOR),
    Operation(decide.Deny, f"POST {_DECISION}/deny", "deny", "decision", fixed=_BY_THE_OPERATOR),
    Operation(
        decide.Answer, f"POST {_DECISION}/answer", "answer", "decision", fixed=_BY_THE_OPERATOR
    ),
    Operation(network.ListHosts, "GET /hosts", "host list", "hosts"),
    Operation(network.RevokeHost, "DELETE /hosts/{host}", "host revoke", "revoked"),
    Operation(run.InterruptAgent, f"POST {_AGENT}/interrupt", "interrupt", "agent"),
    Operation(run.RestartAgent, f"POST {_AGENT}/restart", "restart", "start"),
    Operation(pausing.PauseAll, "POST /pause", "pause", "pauses", fixed=_THE_OPERATORS),
    Operation(pausing.ResumeAll, "DELETE /pause", "resume", "resumed", fixed=_THE_OPERATORS),
    Operation(pausing.ListPauses, "GET /pause", "paused", "pauses"),
    Operation(Why, "GET /why", "why", "story"),
    Operation(run.ResumeGroup, f"POST {_GROUP}/resume", "group resume", "group"),
    Operation(run.ListGroups, "GET /groups", "group list", "group_list"),
    Operation(run.GetGroup, f"GET {_GROUP}", "group show", "group"),
    Operation(run.StartGroup, f"POST {_GROUP}/start", "group start", "starts"),
    Operation(run.StopGroup, f"POST {_GROUP}/stop", "group stop", "stopped_group"),
    Operation(messages.ClearMessages, f"DELETE {_MESSAGES}", "group clear", "cleared"),
    Operation(history.ShowChanges, f"GET {_GROUP}/changes", "group diff", "changes"),
    Operation(history.ReadDiff, f"GET {_GROUP}/diff", "group files", "diff_page"),
    Operation(history.UndoTask, f"POST {_GROUP}/undo", "group undo", "undone"),
    Operation(run.JoinGroup, f"POST {_GROUP}/join", "group join", "agent"),
    Operation(run.LeaveGroup, f"POST {_GROUP}/leave", "group leave", says="Removed {agent}."),
    Operation(run.ChangeLead, f"POST {_GROUP}/lead", "group use", "agent"),
    Operation(edit.CreateGroup, "POST /groups", "group add", "group"),
    Operation(edit.EditGroup, f"PATCH {_GROUP}", "group edit", "group"),
    Operation(edit.MoveGroup, f"POST {_GROUP}/move", "group move", says="Moved {group}."),
    Operation(edit.RemoveGroup, f"DELETE {_GROUP}", "group remove", says="Removed {group}."),
    Operation(run.GetAgent, f"GET {_AGENT}", "agent show", "agent_detail"),
    Operation(run.StartAgent, f"POST {_AGENT}/start", "agent start", "start"),
    Operation(run.StopAgent, f"POST {_AGENT}/stop", "agent stop", "agent"),
    Operation(run.ReadScreen, f"GET {_AGENT}/screen", "agent screen", "screen"),
    Operation(run.ReportProgress, f"POST {_AGENT}/progress", "agent report", says="Noted."),
    Operation(edit.CreateAgent, f"POST {_GROUP}/agents", "agent add", "agent"),
    Operation(edit.EditAgent, f"PATCH {_AGENT}", "agent edit", "agent"),
    Operation(edit.MoveAgent, f"POST {_AGENT}/move", "agent move", "group"),
    Operation(edit.RemoveAgent, f"DELETE {_AGENT}", "agent remove", says="Removed {agent}."),
    Operation(edit.ListRoles, "GET /roles", "role list", "roles"),
    Operation(edit.CreateRole, "POST /roles", "role add", "role"),
    Operation(edit.EditRole, f"PATCH {_ROLE}", "role edit", "role"),
    Operation(edit.MoveRole, f"POST {_ROLE}/move", "role move", says="Moved {role}."),
    Operation(edit.RemoveRole, f"DELETE {_ROLE}", "role remove", says="Removed {role}."),
    Operation(edit.GetDeclared, "GET /declared", "declared", "declared"),
    Operation(edit.EditDefaults, "PATCH /defaults", "defaults", says="Saved."),
    Operation(edit.ListInstructions, "GET /instructions", "instructions list", "instruction_files"),
    Operation(edit.ReadInstructions, f"GET {_FILE}", "instructions show", "instructions"),
    Operation(edit.WriteInstructions, f"POST {_FILE}", "instructions write", says="Saved {name}."),
    Operation(edit.RemoveInstructions, f"DELETE {_FILE}", "instructions remove", says="Removed."),
    Operation(pulls.AskForPull, "POST /pulls", "pr open", "pull"),
    Operation(pulls.GetPull, "GET /pulls/{group}", "pr show", "pull"),
    Operation(pulls.ListPulls, "GET /pulls", "pr list", "pull_list"),
    Operation(review.ReviewBranch, "POST /reviews", "review", "review"),
    Operation(review.GetReview, "GET /reviews/{review}", "reviews show", "review"),
    Operation(review.CancelReview, "POST /reviews/{review}/cancel", "reviews cancel", "review"),
    Operation(talk.ReadTranscript, f"GET {_TRANSCRIPT}", "transcript"),
    Operation(talk.ListTranscripts, "GET /transcripts", "transcripts list", "transcript_list"),
    Operation(talk.SearchTranscript, f"GET {_TRANSCRIPT}/hits", "transcripts search", "mentions"),
    Operation(talk.ExportTranscript, f"GET {_TRANSCRIPT}/markdown", "transcripts export"),
    Operation(talk.LocateTask, "GET /tasks/{task}/places", "transcripts locate", "task_places"),
    Operation(jobs.ListJobs, "GET /jobs", "job list", "jobs"),
    Operation(jobs.GetJob, f"GET {_JOB}", "job show", "job", fixed=_OF_ANY_AGENT),
    Operation(jobs.StopJob, f"POST {_JOB}/stop", "job stop", "job", fixed=_OF_ANY_AGENT),
    Operation(sub.ListSubtasks, "GET /subtasks", "subtask list", "subtask_list"),
    Operation(sub.GetSubtask, f"GET {_SUBTASK}", "subtask show", "subtask", fixed=_OF_ANY_AGENT),
    Operation(sub.ReadEvidence, f"GET {_SUBTASK}/files/{{name}}", "subtask file", "evidence"),
    Operation(
        sub.CancelSubtask,
        f"POST {_SUBTASK}/cancel",
        "subtask cancel",
        "subtask",
        fixed=_OF_ANY_AGENT,
    ),
    Operation(
        memory.AddMemory, f"POST {_ACCOUNTS}", "memory add", "account", fixed=_OPERATORS_NOTE
    ),
    Operation(memory.SearchMemory, f"GET {_ACCOUNTS}", "memory search", "hits", fixed=_ANYWHERE),
    Operation(memory.ReadMemory, f"GET {_ACCOUNT}", "memory show", "account", fixed=_ANYWHERE),
    Operation(memory.DropMemory, f"DELETE {_ACCOUNT}", "memory drop", "dropped", fixed=_ANYWHERE),
    Operation(memory.GetTaskMemory, "GET /tasks/{task}/memory", "memory given", "task_memory"),
    Operation(memory.ListAudiences, "GET /memory/audiences", "memory audiences", "audiences"),
    Operation(memory.ExportMemory, "GET /memory/files", "memory export"),
    Operation(memory.ImportMemory, "POST /memory/files", "memory import"),
    Operation(learning.RebuildMemory, "POST /memory/rebuild", "memory rebuild"),
    Operation(learning.GetRebuilding, "GET /memory/rebuild", "memory progress", "rebuilding"),
    Operation(jobs.ListServices, "GET /services", "service list", "services"),
    Operation(jobs.StartService, f"POST {_SERVICE}/start", "service start", "service"),
    Operation(jobs.StopService, f"POST {_SERVICE}/stop", "service stop", "service"),
    Operation(jobs.RestartService, f"POST {_SERVICE}/restart", "service restart", "service"),
    Operation(jobs.ReadServiceLog, f"GET {_SERVICE}/log", "service logs", "screen"),
    Operation(machines.ListRunners, "GET /runners", "runner list", "runners"),
    Operation(InviteRunner, "POST /runners", "runner invite", "invitation"),
    Operation(machines.DrainRunner, "POST /runners/{runner}/drain", "runner drain", "runner"),
    Operation(
        machines.EvacuateRunner, "POST /runners/{runner}/evacuate", "runner evacuate", "runner"
    ),
    Operation(machines.ResumeRunner, "POST /runners/{runner}/resume", "runner resume", "runner"),
    Operation(RevokeRunner, "DELETE /runners/{runner}", "runner revoke", says="Revoked {runner}."),
    Operation(traffic.ListInbox, "GET /inbox", "inbox", "inbox"),
    Operation(traffic.ListOutbox, "GET /outbox", "outbox", "outbox"),
    Operation(traffic.GetBudget, "GET /rate-limits", "rate-limits", "budget"),
    Operation(ListSpending, "GET /spending", "spending", "spending"),
    Operation(plugins.ListPlugins, "GET /plugins", "plugins", "plugin_list"),
    Operation(plugins.RestartPlugin, "POST /plugins/{plugin}/restart", "plugin restart", "plugin"),
    Operation(GetHealth, "GET /health", "health"),
    Operation(edit.GetConfigState, "GET /config", "config", "config_state"),
    Operation(
        run.LoginChanged,
        "POST /logins/{integration}/changed",
        "login-changed",
        says="Tasks that were waiting for the login of {integration} go on now.",
    ),
)

BY_COMMAND = {operation.command: operation for operation in OPERATIONS}
