"""The JSON of check runs, their suites, Actions jobs and commit statuses."""

from zlib import crc32

from . import shapes
from .clock import iso


def _pulls(run):
    """Those from forks are left out."""

    def branch(name, sha):
        home = {"id": run.repo.id, "name": run.repo.name, "url": run.repo.hub.api + run.repo.path}
        return {"ref": name, "sha": sha, "repo": home}

    return [
        {"id": pull.id, "number": issue.number, "url": issue.hub.api + issue.pull_path}
        | {"head": branch(pull.head, pull.head_sha), "base": branch(pull.base, pull.base_sha)}
        for issue in run.repo.open_pulls
        if (pull := issue.pull).head_repo is run.repo and pull.head_sha == run.commit
    ]


def _progress(run):
    return {
        "id": run.id,
        "node_id": f"CR_kwDO{run.id}",
        "name": run.name,
        "head_sha": run.commit,
        "html_url": run.html_url,
        "status": run.status,
        "conclusion": run.conclusion,
        "started_at": iso(run.started_at),
        "completed_at": iso(run.completed_at),
    }


def _suite(run):
    id = run.suite or int(run.commit[:8], 16) + run.app.id
    return {
        "id": id,
        "node_id": f"CS_kwDO{id}",
        "url": f"{run.repo.hub.api}{run.repo.path}/check-suites/{id}",
        "head_sha": run.commit,
        "app": shapes.app(run.repo.hub, run.app),
        "pull_requests": _pulls(run),
        **dict.fromkeys(["head_branch", "before", "after"]),
        **dict.fromkeys(["created_at", "updated_at"], iso(run.started_at)),
    }


def check_run(run):
    url = run.repo.hub.api + run.path
    notes = {"annotations_count": 0, "annotations_url": f"{url}/annotations"}
    return _progress(run) | {
        "url": url,
        "external_id": run.external_id,
        "details_url": run.details_url or run.html_url,
        "output": dict.fromkeys(["title", "summary", "text"]) | run.output | notes,
        "app": shapes.app(run.repo.hub, run.app),
        "check_suite": {"id": _suite(run)["id"]},
        "pull_requests": _pulls(run),
    }


def announced_run(run):
    return check_run(run) | {"check_suite": _suite(run)}


def announced_suite(run):
    suite, person = _suite(run), {"name": "Someone", "email": "someone@example.com"}
    tree = run.repo.git.run("rev-parse", f"{run.commit}^{{tree}}")
    commit = {"id": run.commit, "tree_id": tree, "message": "", "timestamp": suite["created_at"]}
    return suite | {
        "status": run.status,
        "conclusion": run.conclusion,
        "latest_check_runs_count": 1,
        "check_runs_url": f"{suite['url']}/check-runs",
        "head_commit": commit | {"author": person, "committer": person},
    }


def job(run):
    api, run_id = run.repo.hub.api + run.repo.path, _suite(run)["id"]
    runner = ["runner_id", "runner_name", "runner_group_id", "runner_group_name"]
    return _progress(run) | {
        "url": f"{api}/actions/jobs/{run.id}",
        "run_id": run_id,
        "run_url": f"{api}/actions/runs/{run_id}",
        "check_run_url": run.repo.hub.api + run.path,
        "created_at": iso(run.started_at),
        "workflow_name": run.workflow,
        "labels": ["ubuntu-latest"],
        **dict.fromkeys([*runner, "head_branch"]),
    }


def workflow_run(job):
    """The start of a workflow that a job belongs to."""
    api, suite = job.repo.hub.api + job.repo.path, announced_suite(job)
    url, workflow = f"{api}/actions/runs/{job.suite}", crc32(job.workflow.encode())
    shared = ("head_sha", "head_branch", "head_commit", "status", "conclusion", "pull_requests")
    return {
        **{name: suite[name] for name in (*shared, "created_at", "updated_at")},
        **dict.fromkeys(["id", "check_suite_id", "run_number"], job.suite),
        **dict.fromkeys(["name", "display_title"], job.workflow),
        **dict.fromkeys(["repository", "head_repository"], shapes.repository(job.repo)),
        **{f"{to}_url": f"{url}/{to}" for to in ("jobs", "logs", "artifacts", "cancel", "rerun")},
        "node_id": f"WFR_kwLO{job.suite}",
        "event": "pull_request",
        "path": f".github/workflows/{job.workflow}.yml",
        "workflow_id": workflow,
        "url": url,
        "html_url": f"{job.repo.html_url}/actions/runs/{job.suite}",
        "check_suite_url": suite["url"],
        "workflow_url": f"{api}/actions/workflows/{workflow}",
    }


def status(repo, status):
    return {
        **{name: getattr(status, name) for name in ("id", "state", "context", "description")},
        "node_id": f"SC_kwDO{status.id}",
        "url": f"{repo.hub.api}{repo.path}/statuses/{status.commit}",
        "target_url": status.target_url,
        "avatar_url": None,
        **dict.fromkeys(["created_at", "updated_at"], iso(status.at)),
    }


def announced_status(repo, each):
    url = f"{repo.hub.api}{repo.path}/commits/{each.commit}"
    person = {"name": "Someone", "email": "someone@example.com", "date": iso(each.at)}
    unsigned = dict.fromkeys(["signature", "payload", "verified_at"])
    inner = {"author": person, "committer": person, "message": "", "url": url, "comment_count": 0}
    inner["tree"] = {"sha": repo.git.run("rev-parse", f"{each.commit}^{{tree}}"), "url": url}
    inner["verification"] = {"verified": False, "reason": "unsigned", **unsigned}
    commit = {"sha": each.commit, "node_id": f"C_{each.commit}", "commit": inner, "parents": []}
    commit |= dict.fromkeys(["url", "html_url", "comments_url"], url)
    commit |= dict.fromkeys(["author", "committer"])
    shown = {k: v for k, v in status(repo, each).items() if k not in ("node_id", "url")}
    return shown | {"sha": each.commit, "name": repo.full_name, "branches": [], "commit": commit}
