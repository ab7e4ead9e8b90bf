"""Trees, commits and branches, kept in the repository's real git folder."""

import re
from base64 import b64decode

from ..clock import iso
from ..pushes import pushing
from ..routing import rest
from ..wire import ApiError, found


def _require(call, sha, kind):
    known = re.fullmatch("[0-9a-f]{40}", sha) and call.repo.git.run(
        "cat-file", "--batch-check=%(objecttype)", stdin=sha.encode()
    )
    if known != kind:
        raise ApiError(404 if call.level == "read" else 422, f"{sha} is not a {kind}")
    return sha


def _branches(call):
    if not (branches := call.repo.git.branches()):
        raise ApiError(409, "Git Repository is empty.")
    return branches


def _link(call, kind, sha):
    return {"sha": sha, "url": f"{call.hub.api}{call.repo.path}/git/{kind}/{sha}"}


def _entries(call, tree, *options):
    rows = call.repo.git.run("ls-tree", "-z", *options, tree).split("\0")
    fields = (re.split("[ \t]", row, maxsplit=3) for row in rows if row)
    return [dict(zip(("mode", "type", "sha", "path"), each, strict=True)) for each in fields]


def _write_tree(git, files):
    """`files` has the mode and blob of each path, as a tuple of names."""
    rows = {}
    for (name, *below), (mode, sha) in files.items():
        if not below:
            rows[name] = f"{mode} blob {sha}\t{name}\0"
        elif name not in rows:
            inside = {path[1:]: each for path, each in files.items() if path[0] == name}
            rows[name] = f"040000 tree {_write_tree(git, inside)}\t{name}\0"
    return git.run("mktree", "-z", stdin="".join(rows.values()).encode())


@rest("POST", "~/git/trees", needs="contents")
def create_tree(call):
    call.caller.require_role(call.repo, "write")
    _branches(call)
    git, base = call.repo.git, call.json.get("base_tree")
    entries = _entries(call, _require(call, base, "tree"), "-r") if base else []
    for entry in call.json["tree"]:
        blob = git.run("hash-object", "-w", "--stdin", stdin=entry["content"].encode())
        entries.append(entry | {"sha": blob})
    sha = _write_tree(git, {tuple(e["path"].split("/")): (e["mode"], e["sha"]) for e in entries})
    return _link(call, "trees", sha) | {"tree": _entries(call, sha), "truncated": False}, 201


@rest("GET", "~/git/commits/{sha}", needs="contents")
def get_commit(call, sha):
    fields = "--format=%T%n%P%n%an%n%ae%n%at%n%B"
    shown = call.repo.git.run("show", "-s", fields, _require(call, sha, "commit"))
    tree, parents, name, email, at, message = shown.split("\n", 5)
    person = {"name": name, "email": email, "date": iso(int(at))}

    def link(sha):
        return _link(call, "commits", sha) | {"html_url": f"{call.repo.html_url}/commit/{sha}"}

    unsigned = dict.fromkeys(["signature", "payload", "verified_at"])
    return link(sha) | {
        "node_id": f"C_{sha}",
        "author": person,
        "committer": person,
        "message": message.strip(),
        "tree": _link(call, "trees", tree),
        "parents": [link(parent) for parent in parents.split()],
        "verification": {"verified": False, "reason": "unsigned", **unsigned},
    }


@rest("POST", "~/git/commits", needs="contents")
def create_commit(call):
    call.caller.require_role(call.repo, "write")
    tree = _require(call, call.string("tree"), "tree")
    parents = [_require(call, each, "commit") for each in call.json.get("parents", ())]
    sha = call.repo.git.write_commit(
        tree, parents, call.string("message"), call.user.login, call.now
    )
    return get_commit(call, sha), 201


@rest("GET", "~/git/ref/heads/(?P<branch>.+)", needs="contents")
def get_branch(call, branch):
    sha = found(_branches(call).get(branch))
    return {
        "ref": f"refs/heads/{branch}",
        "node_id": f"REF_{branch}",
        "url": f"{call.hub.api}{call.repo.path}/git/refs/heads/{branch}",
        "object": _link(call, "commits", sha) | {"type": "commit"},
    }


def _point(call, branch, sha):
    call.caller.require_role(call.repo, "write")
    with pushing(call.repo, call.user):
        call.repo.git.run("update-ref", f"refs/heads/{branch}", sha)
    return get_branch(call, branch)


@rest("POST", "~/git/refs", needs="contents")
def create_branch(call):
    prefix, _, branch = call.string("ref").partition("refs/heads/")
    if prefix or not branch:
        raise ApiError(422, "Reference name is not a branch")
    if branch in _branches(call):
        raise ApiError(422, "Reference already exists")
    return _point(call, branch, _require(call, call.string("sha"), "commit")), 201


@rest("PATCH", "~/git/refs/heads/(?P<branch>.+)", needs="contents")
def move_branch(call, branch):
    sha = _require(call, call.string("sha"), "commit")
    if not (old := _branches(call).get(branch)):
        raise ApiError(422, "Reference does not exist")
    if call.repo.git.run("rev-list", f"{sha}..{old}") and not call.json.get("force"):
        raise ApiError(422, "Update is not a fast forward")
    return _point(call, branch, sha)


@rest("DELETE", "~/git/refs/heads/(?P<branch>.+)", needs="contents")
def delete_branch(call, branch):
    call.caller.require_role(call.repo, "write")
    if branch not in _branches(call):
        raise ApiError(422, "Reference does not exist")
    if branch == call.repo.default_branch:
        raise ApiError(422, "Cannot delete the default branch")
    with pushing(call.repo, call.user):
        call.repo.git.run("update-ref", "-d", f"refs/heads/{branch}")


@rest("PUT", "~/contents/(?P<path>.+)", needs="contents")
def create_file(call, path):
    call.caller.require_role(call.repo, "write")
    git, branch = call.repo.git, call.json.get("branch", call.repo.default_branch)
    if (branches := git.branches()) and branch not in branches:
        raise ApiError(404, f"Branch {branch} not found")
    if branches and git.run("ls-tree", branches[branch], "--", path):
        raise ApiError(422, 'Invalid request.\n\n"sha" wasn\'t supplied.')
    content = b64decode(call.string("content"), validate=True)
    with pushing(call.repo, call.user):
        sha = git.commit({path: content}, branch, call.string("message"), call.user.login, call.now)
    return {"content": None, "commit": get_commit(call, sha)}, 201
