"""What must hold before anything is written."""

import getpass
import re
import sys

from crewline.runner.errors import UserError

TOKEN = "LIVE_CHECK_TOKEN"  # Not GH_TOKEN, which a shell may hold for other work or another host.
TITLE = "Crewline live check"


def repository_name(env):
    name = env.get("REPO", "").strip()
    if not re.fullmatch(r"[\w-]+/[\w.-]+", name, re.ASCII):
        raise UserError("Name a scratch repository: make live-check REPO=you/crewline-scratch")
    if "scratch" not in name.partition("/")[2].lower():
        raise _unfit(name, "has no `scratch` in its name")
    return name


def patience(env):
    """In seconds."""
    minutes = env.get("MINUTES") or "10"
    if not re.fullmatch(r"\d{1,4}(\.\d+)?", minutes):
        raise UserError(f"MINUTES is `{minutes}`. Give a number, such as 10.")
    return float(minutes) * 60


def token(env):
    found = env.get(TOKEN, "").strip()
    if not found and sys.stdin.isatty():
        found = getpass.getpass("Your GitHub token (not shown): ").strip()
    if not found:
        raise UserError(f"It comments as you, so it needs a token of yours. Export {TOKEN}.")
    if not re.fullmatch(r"[!-~]+", found):
        raise UserError("The token holds a space or another character that no token has.")
    return found


def require_operator(user, operators):
    # Only the service can tell who is in a team or has a role.
    if not (user["id"] in operators.users or operators.teams or operators.permission):
        raise UserError(
            f"The token is that of {user['login']} (id {user['id']}), who is not in"
            " `github.operators.users`, so the App would not obey."
        )


def require_scratch(client, name, control):
    if name.lower() == (control or "").lower():
        raise _unfit(name, "is the control repository")
    if not client.call("GET", f"/repos/{name}")["private"]:
        raise _unfit(name, "is public")
    for thread in client.call("GET", f"/repos/{name}/issues?state=all&per_page=100"):
        if not (is_by_bot(thread) if "pull_request" in thread else thread["title"] == TITLE):
            raise _unfit(name, f"is in use: #{thread['number']} is not from a live check")


def is_by_bot(item):
    return (item["user"] or {}).get("type") == "Bot"


def _unfit(name, why):
    return UserError(
        f"{name} {why}, so nothing was written. Make a private repository with a README and"
        " `scratch` in its name, and install the App on it."
    )
