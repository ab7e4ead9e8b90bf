"""Repositories, people, and who has which rights."""

from .. import shapes
from ..access import inaccessible
from ..routing import rest
from ..wire import found
from . import threads

COARSE_ROLES = {"triage": "read", "maintain": "write"}


@rest("GET", "/user", auth="user")
def get_own_profile(call):
    return shapes.profile(call.hub, call.user)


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


@rest("DELETE", "~", auth="user", archived=True)
def delete_repository(call):
    call.caller.require_role(call.repo, "admin")
    call.hub.webhooks.announce(call.repo, "repository", "deleted", call.user)
    del call.hub.repositories[call.repo.id]
    for issue in call.repo.parent.open_pulls if call.repo.parent else ():
        if issue.pull.head_repo is call.repo:
            threads.set_state(issue, "closed", call.user)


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
