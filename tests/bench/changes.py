"""The first page of a workspace's diff, as the portal's Changes tab reads it, through REST.

The change is that of `diffs`, committed on a branch in a group's folder, and git runs in the
sandbox. The floor is what any listing needs: `git diff --numstat` of the same change.
"""

import subprocess
from statistics import median

import httpx

from .diffs import FILES, ROUNDS, large_change
from .figures import duration, timed, timing_row
from .rig import rig


async def measure(folder):
    checkout = folder / "checkout"
    checkout.mkdir()
    git, old, new = large_change(checkout / ".git")
    tip = git(
        *("-c", "user.name=A", "-c", "user.email=a@example.com"),
        *("commit-tree", "-m", "Change", "-p", old, f"{new}^{{tree}}"),
    )
    git("config", "core.bare", "false")
    git("branch", "main", old)
    subprocess.run(("git", "switch", "-qc", "work", tip.strip()), cwd=checkout, check=True)
    with rig(folder, transport="poll") as service:
        del service.config["github"]
        service.config["groups"] = {"team": {"folder": str(checkout)}}
        await service.start()
        token = {"Authorization": f"Bearer {service.home.token()}"}

        def first_page():
            page = client.get("/api/groups/team/diff").json()
            assert page["changed"] == FILES, page

        with httpx.Client(
            base_url=service.url, headers=token, timeout=60, trust_env=False
        ) as client:
            samples = timed(first_page, ROUNDS)
    floor = duration(median(timed(lambda: git("diff", "--numstat", old, new), ROUNDS)))
    yield timing_row(
        f"First page of a workspace's {FILES:,} changed files", samples, p50=1.0, floor=floor
    )
