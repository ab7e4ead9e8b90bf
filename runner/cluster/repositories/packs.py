"""Makes one mirror follow another, with a pack of what it lacks."""

from collections.abc import Collection, Mapping
from pathlib import Path

from crewline.runner.shipping.store import Store, lines
from crewline.runner.workspaces.git import Git

FOLLOWED = ("refs/heads/", "refs/tags/", "refs/crewline/pushed/")
"""A runner has the hub's refs below these, and no others."""

_FEW_OBJECTS = 100
"""Fewer are stored loose, as `git fetch` does it, since nothing ever merges a mirror's packs."""


async def list_refs(mirror: Path, *patterns: str) -> dict[str, str]:
    listing = await Git(mirror)("for-each-ref", "--format=%(refname) %(objectname)", *patterns)
    return dict(line.split(" ") for line in listing.split("\n") if line)


async def pack(store: Store, wanted: Collection[str], has: Collection[str], file: Path) -> None:
    common = filter(None, await store.resolve(*has))
    revisions = lines([*wanted, *(f"^{commit}" for commit in common)])
    options = ("--quiet", "--revs", "--thin", "--delta-base-offset", "--stdout")
    await store.into(file, "pack-objects", *options, stdin=revisions)


async def unpack(store: Store, file: Path) -> None:
    with file.open("rb") as opened:
        count = int.from_bytes(opened.read(12)[8:])
    if count < _FEW_OBJECTS:
        await store.fed(file, "unpack-objects", "-q")
    else:
        await store.fed(file, "index-pack", "--stdin", "--fix-thin")


async def follow(git: Git, own: Mapping[str, str], theirs: Mapping[str, str]) -> None:
    gone = [f"delete {name}\n" for name in own if name.startswith(FOLLOWED) and name not in theirs]
    moved = [f"update {name} {id}\n" for name, id in theirs.items() if own.get(name) != id]
    # Apart, since a deleted branch `a` stands in the way of a new `a/b`.
    for changes in filter(None, (gone, moved)):
        await git("update-ref", "--stdin", stdin="".join(changes))
