"""Brings in a commit's submodules.

Whoever wrote the commit chose their URLs. So they are cloned in the sandbox, with no credential,
over HTTP alone, and through the network guard.
"""

from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from crewline.runner.hosts import Address
from crewline.runner.network.guard import Guard
from crewline.runner.network.visitors import Visitor
from crewline.runner.workspaces.clone import Clone
from crewline.runner.workspaces.git import GitError
from crewline.runner.workspaces.network import only_through, way_out

MAX_SUBMODULES = 100

# The first two commands resolve a relative URL against the repository's own. With no history, only
# the refs under `fetched/` show later which commits are not an agent's.
_UPDATE = """
export GIT_LITERAL_PATHSPECS=1
url=$1 path=$2; shift 2
git -c remote.origin.url="$url" submodule --quiet init -- "$path"
git -c remote.origin.url="$url" submodule --quiet sync -- "$path"
git "$@" submodule --quiet update --init --recursive --depth=1 -- "$path"
[ -e "./$path/.git" ] || exit 0
cd "./$path"
note='git rev-parse HEAD --remotes | xargs -I ID git update-ref refs/fetched/ID ID'
sh -c "$note"
git submodule --quiet foreach --recursive "$note"
"""


async def bring_submodules(
    clone: Clone, url: str, runtime: Path, guard: Guard, visitor: Visitor
) -> str:
    """Says which are missing. Trusted code may use the repository's host, even a private one."""
    entries = (await clone.git("ls-files", "-z", "--stage")).split("\0")
    paths = [entry.partition("\t")[2] for entry in entries if entry.startswith("160000 ")]
    if len(paths) > MAX_SUBMODULES:
        return f"No submodule was fetched, as there are more than {MAX_SUBMODULES}."
    home = urlsplit(url)
    rewrites = [("https://", "git://"), ("https://", "ssh://git@")]
    if host := home.hostname:
        root = f"{home.scheme}://{home.netloc}/"
        rewrites += [(root, f"git@{host}:"), (root, f"ssh://git@{host}/")]
        if visitor.trusted:
            visitor = replace(visitor, endpoints=(Address.of(url),))
    options = [word for new, old in rewrites for word in ("-c", f"url.{new}.insteadOf={old}")]

    missing, gate = {}, guard.gate(visitor)
    async with way_out(runtime, gate) as sockets, only_through(sockets, clone.sandbox) as env:
        env["GIT_ALLOW_PROTOCOL"] = "https:http"
        for path in paths:
            try:
                argv = ("sh", "-ec", _UPDATE, "sh", url, path, *options)
                await clone.run(*argv, sockets=sockets, env=env)
            except GitError as error:
                missing[path] = error
    if not missing:
        return ""
    names = ", ".join(repr(path[:80]) for path in list(missing)[:10])
    return (
        f"These submodules are missing, as only public ones can be fetched: {names}."
        f" git said: {str(next(iter(missing.values())))[-300:]!r}"
        + "".join(f" The network guard said: {each}" for each in gate.refusals[:3])
    )
