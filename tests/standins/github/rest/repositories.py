"""Repositories, people, and who has which rights."""

from .. import shapes
from ..access import inaccessible
from ..routing import rest
from ..wire import found

COARSE_ROLES = {"triage": "read", "maintain": "write"}


@rest("GET", "/user", auth="user")
def get_own_profile(call):
    return shapes.profile(call.hub, call.user)


@rest("GET", "~/commits/{ref}/check-runs", needs="checks")
def list_check_runs(call, ref):
    url = f"{call.repo.html_url}/runs"
    unset = ("external_id", "details_url", "started_at", "completed_at", "check_suite", "app")
    output = dict.fromkeys(("title", "summary", "text"))
    runs = [
        dict.fromkeys(unset)
        | {"id": id, "node_id": f"CR_kwDO{id}", "head_sha": ref, "name": name}
        | {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}
        | {"url": f"{url}/{id}", "html_url": f"{url}/{id}", "pull_requests": []}
        | {"output": output | {"annotations_count": 0, "annotations_url": f"{url}/{id}/notes"}}
        for id, (name, conclusion) in enumerate(call.repo.checks.get(ref, {}).items(), 1)
    ]
    return {"total_count": len(runs), "check_runs": runs}


@rest("GET", "/users/{login}")
def get_profile(call, login):
    return shapes.profile(call.hub, found(call.hub.users.get(login.lower())))


@rest("GET", "/user/{id}")
def get_profile_by_id(call, id):
    user = next((user for user in call.hub.users.values() if user.id == id), None)
    return shapes.profile(call.hub, found(user))


@rest("GET", "/orgs/{organization}/teams/{slug}/memberships/{login}")
def get_team_membership(call, organization, slug, login):
    team = found(call.hub.teams.get(f"{organization}/{slug}".lower()))
    token = call.caller.token
    if token and not (
        token.installation.account is team.organization and "members" in token.permissions
    ):
        raise inaccessible("members=read")
    found(call.user)
    found(next((user for user in team.members if user.login.lower() == login.lower()), None))
    return {"url": call.hub.api + call.request.path, "role": "member", "state": "active"}


@rest("GET", "~")
def get_repository(call):
    return shapes.full_repository(call.repo)


@rest("PATCH", "~", archived=True)
def update_repository(call):
    repo, changes = call.repo, call.json
    call.caller.require_role(repo, "admin")

    def announce(action, **details):
        call.hub.webhooks.announce(repo, "repository", action, call.user, **details)

    if changes.get("name", repo.name) != repo.name:
        repo.former_names.append(repo.full_name.lower())
        before, repo.name = repo.name, changes["name"]
        announce("renamed", changes={"repository": {"name": {"from": before}}})
    if changes.get("archived", repo.archived) != repo.archived:
        repo.archived = changes["archived"]
        announce("archived" if repo.archived else "unarchived")
    if changes.get("private", repo.private) != repo.private:
        repo.private = changes["private"]
        announce("privatized" if repo.private else "publicized")
    repo.has_issues = changes.get("has_issues", repo.has_issues)
    return shapes.full_repository(repo)


@rest("POST", "~/forks", auth="user", archived=True)
def create_fork(call):
    repo = call.repo
    name = f"{call.user.login}/{repo.name}"
    fork = call.hub.find_repository(name) or call.hub.add_repository(
        name, private=repo.private, branch=repo.default_branch, parent=repo
    )
    assert fork.git.folder  # copies the branches as they are now
    return shapes.full_repository(fork), 202


@rest("GET", "~/collaborators/{login}/permission", needs="metadata")
def get_permission(call, login):
    user = found(call.hub.users.get(login.lower()))
    role = call.repo.role_of(user)
    return {
        "permission": COARSE_ROLES.get(role, role),
        "role_name": role,
        "user": shapes.user(call.hub, user) | {"role_name": role},
    }
