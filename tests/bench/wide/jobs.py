"""The entries whose work is to go through something that grows with the home, and its size."""

from tests.runner.subtasks.requests import git


def _accounts(scene):
    return scene.query("SELECT count(*) FROM memory_accounts")[0][0]


def _transcript_bytes(scene):
    agent = scene.known["agent"]
    file = scene.query("SELECT file FROM transcripts WHERE agent = ?", agent)[0][0]
    return (scene.service.home.places.agents / agent / "home" / file).stat().st_size


def _changed_files(scene):
    return len(git(scene.checkout, "diff", "--name-only", "origin/HEAD...").splitlines())


SIZES = {
    ("REST", "GET /agents/{agent}/transcript/hits"): _transcript_bytes,
    ("MCP", "review_split"): _changed_files,
    ("CLI", "transcripts search"): _transcript_bytes,
    ("CLI", "memory export"): _accounts,
    ("CLI", "memory import"): _accounts,
    ("CLI", "review"): _changed_files,
}
"""By REST, an export or import is of one page, and a review is only begun."""


def size(scene, surface, name):
    return SIZES[surface, name](scene) if (surface, name) in SIZES else 1
