"""Check runs, commit statuses, and the jobs and logs of Actions."""

import secrets

from .. import check_shapes, shapes
from ..clock import iso
from ..model import CheckRun, Status
from ..routing import rest, web
from ..wire import ApiError, Response, found, invalid, redirect

STATUSES = ("queued", "in_progress", "completed")
CONCLUSIONS = (
    *("action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"),
)
MAX_TEXT = 65_535
BUTTON = {"label": 20, "description": 40, "identifier": 20}
LINK_SECONDS = 60


def _commit(call, ref):
    commit = call.repo.git.attempt("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    if not commit:
        raise ApiError(422, f"No commit found for SHA: {ref}")
    return commit


def _run(call, id):
    return found(next((run for run in call.repo.check_runs if run.id == id), None))


def _checked(call):
    fields = call.json
    output, buttons = fields.get("output"), fields.get("actions", [])
    faults = {
        "status": fields.get("status", "queued") not in STATUSES,
        "conclusion": fields.get("conclusion", "success") not in CONCLUSIONS
        or (fields.get("status") == "completed" and "conclusion" not in fields),
        "output": output is not None
        and (
            not {"title", "summary"} <= output.keys()
            or any(len(output.get(name, "").encode()) > MAX_TEXT for name in ("summary", "text"))
        ),
        "actions": len(buttons) > 3
        or any(not 0 < len(b.get(n, "")) <= most for b in buttons for n, most in BUTTON.items()),
    }
    for name in (name for name, is_wrong in faults.items() if is_wrong):
        raise invalid("CheckRun", name, code="invalid")
    assert "annotations" not in (output or {}), "The stand-in keeps no annotations."
    return fields


def change(run, fields):
    """A conclusion completes it, and nothing starts a completed one again."""
    hub, is_new = run.repo.hub, run not in run.repo.check_runs
    for name in ("name", "external_id", "details_url", "output", "actions", "conclusion"):
        setattr(run, name, fields.get(name, getattr(run, name)))
    run.status = "completed" if run.conclusion else fields.get("status", run.status)
    if "conclusion" in fields:
        run.completed_at = hub.clock.now()
    if is_new:
        run.repo.check_runs.append(run)
    for action, is_due in (("created", is_new), ("completed", "conclusion" in fields)):
        if is_due:
            shown = check_shapes.announced_run(run)
            hub.webhooks.announce(run.repo, "check_run", action, run.app.bot, check_run=shown)
    return run


def run_job(repo, commit, name, conclusion, log, workflow="CI", anew=False):
    """Start a job of Actions, or finish the one that is running."""
    hub = repo.hub
    jobs = [r for r in repo.runs_of(commit) if (r.app, r.workflow) == (hub.actions, workflow)]
    suite = jobs[-1].suite if jobs and not anew else hub.next_id()
    run = next((r for r in jobs if (r.suite, r.name, r.conclusion) == (suite, name, None)), None)
    run = run or CheckRun(repo, hub.next_id(), hub.actions, commit, name, hub.clock.now())
    run.workflow, run.suite = workflow, suite
    run.log = _job_log(iso(hub.clock.now()), name, conclusion, log)
    return change(run, {"conclusion": conclusion} if conclusion else {"status": "in_progress"})


def _job_log(at, name, conclusion, output):
    lines = [
        "Current runner version: '2.330.0'",
        *("##[group]Run actions/checkout@v5", "##[endgroup]", "Syncing repository"),
        *(f"##[group]Run make {name}", f"\x1b[36;1mmake {name}\x1b[0m", "##[endgroup]"),
        *output.splitlines(),
        *(["##[error]Process completed with exit code 1."] if conclusion == "failure" else []),
        *("Post job cleanup.", "Cleaning up orphan processes"),
    ]
    return "\ufeff" + "".join(f"{at[:-1]}.1234567Z {line}\n" for line in lines)


def press(run, user, button):
    """Only the App that made it hears of this, and only by webhook."""
    hub = run.repo.hub
    if not run.repo.allows(user, "write") or run.status != "completed":
        raise ApiError(403, "This check cannot be run again.")
    event, action, about = "check_run", "rerequested", {}
    if button == "all":
        event, about = "check_suite", {"check_suite": check_shapes.announced_suite(run)}
    elif button:
        found(next((each for each in run.actions if each["identifier"] == button), None))
        action, about = "requested_action", {"requested_action": {"identifier": button}}
    if event == "check_run":
        about["check_run"] = check_shapes.announced_run(run)
    hub.webhooks.announce(run.repo, event, action, user, only=run.app, **about)


@rest("POST", "~/check-runs", needs="checks", auth="installation")
def create_run(call):
    app, commit = call.caller.token.installation.app, _commit(call, call.string("head_sha"))
    run = CheckRun(call.repo, call.hub.next_id(), app, commit, call.string("name"), call.now)
    return check_shapes.check_run(change(run, _checked(call))), 201


@rest("PATCH", "~/check-runs/{id}", needs="checks", auth="installation")
def update_run(call, id):
    run = _run(call, id)
    if run.app is not call.caller.token.installation.app:
        raise ApiError(403, f"Invalid app_id `{run.app.id}` - check run can only be modified by it")
    return check_shapes.check_run(change(run, _checked(call)))


@rest("GET", "~/check-runs/{id}", needs="checks")
def get_run(call, id):
    return check_shapes.check_run(_run(call, id))


@rest("GET", "~/commits/{ref}/check-runs", needs="checks")
def list_runs(call, ref):
    query, runs = call.request.query, call.repo.runs_of(_commit(call, ref))
    if call.choice("filter", "latest", "all") == "latest":
        runs = list({(run.app, run.suite, run.name): run for run in runs}.values())
    runs = [
        run
        for run in reversed(runs)
        if query.get("check_name") in (None, run.name)
        and query.get("app_id") in (None, str(run.app.id))
    ]
    return call.page(runs, check_shapes.check_run, key="check_runs")


@rest("POST", "~/statuses/{sha}", needs="statuses")
def create_status(call, sha):
    call.caller.require_role(call.repo, "write")
    if (state := call.string("state")) not in ("error", "failure", "pending", "success"):
        raise invalid("Status", "state", "state is not included in the list")
    details = (
        call.json.get("context", "default"),
        *map(call.json.get, ("description", "target_url")),
    )
    status = Status(call.hub.next_id(), _commit(call, sha), state, *details, call.now)
    call.repo.statuses.append(status)
    about = check_shapes.announced_status(call.repo, status)
    call.hub.webhooks.announce(call.repo, "status", None, call.user, **about)
    creator = {"creator": shapes.user(call.hub, call.user)}
    return check_shapes.status(call.repo, status) | creator, 201


@rest("GET", "~/commits/{ref}/status", needs="statuses")
def get_combined_status(call, ref):
    """With no statuses at all, the state is `pending`."""
    repo, commit = call.repo, _commit(call, ref)
    latest = repo.statuses_of(commit)
    states = {each.state for each in latest}
    state = "success" if states == {"success"} else "pending"
    url = f"{call.hub.api}{repo.path}/commits/{commit}"
    return call.page(
        latest,
        lambda each: check_shapes.status(repo, each),
        key="statuses",
        state="failure" if states & {"error", "failure"} else state,
        sha=commit,
        repository=shapes.repository(repo),
        commit_url=url,
        url=f"{url}/status",
    )


@rest("GET", "~/actions/runs", needs="actions")
def list_workflow_runs(call):
    commit = call.request.query.get("head_sha")
    jobs = (run for run in call.repo.check_runs if run.app is call.hub.actions)
    starts = {job.suite: job for job in jobs if commit in (None, job.commit)}
    return call.page([*starts.values()][::-1], check_shapes.workflow_run, key="workflow_runs")


def _job(call, id):
    run = _run(call, id)
    return found(run if run.app is call.hub.actions else None)


@rest("GET", "~/actions/jobs/{id}", needs="actions")
def get_job(call, id):
    return check_shapes.job(_job(call, id))


@rest("GET", "~/actions/jobs/{id}/logs", needs="actions")
def get_log(call, id):
    run, ticket = _job(call, id), secrets.token_hex(16)
    found(run.conclusion)
    if run.log is None:
        raise ApiError(410, "Gone")
    call.hub.tickets[ticket] = (run.log, call.now + LINK_SECONDS)
    return redirect(f"{call.hub.url}/job-logs/{ticket}")


@web("GET", "/job-logs/(?P<ticket>[0-9a-f]{32,32})")
def download_log(call, ticket):
    if "authorization" in call.request.headers:
        call.hub.problems.append("A credential was sent with the request for a log.")
    log, until = found(call.hub.tickets.get(ticket))
    found(log if call.now <= until else None)
    return Response(200, log.encode(), {"Content-Type": "text/plain"})
