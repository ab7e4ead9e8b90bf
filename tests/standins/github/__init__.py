"""A strict stand-in for GitHub: REST, GraphQL, webhooks, git and a few pages, on a loopback port.

It serves from threads of its own, so blocking calls in a test cannot stall it. The fixtures are
`github`, `repo`, `control`, `issue`, `operator`, `writer` and `stranger`. A request for a route or
GraphQL field that it does not know fails the test. To embed it, use
`with GitHubStandIn(folder) as github: github.populate()`; `python -m tests.standins.github` runs it
as a process.

Pointing a client at it:

    github.url, github.api                    # Enterprise Server layout; REST is at the root too
    github.app.id, .slug, .pem, .webhook_secret, github.bot
    github.write_keys(folder)                 # app.pem and webhook-secret
    github.installation.id, github.app_jwt(), github.installation_token(), operator.token
    repo.id, repo.full_name, repo.clone_url, repo.push_url(operator)

A conversation (`by` is the operator unless given; `by=github.bot` is the App):

    issue = await repo.open_issue("Title", "Body", labels=["crew"])
    comment = await issue.comment("/crew status", by=operator)
    assert "idle" in await issue.next_reply()           # visible text of the App's next comment
    await comment.gets_reaction("rocket")
    assert comment.bot_reactions == ["eyes", "rocket"]
    issue.replies, issue.comments, issue.dashboard      # objects, objects, text or None
    await comment.edit("…", by=writer); await comment.react("+1"); await comment.delete()
    await issue.edit(title="…"); await issue.label("crew"); await issue.close(); await issue.lock()
    await repo.commit({"a.py": "…"}, branch="fix")      # as a push would
    pull = await repo.open_pull("fix")                  # or source=await repo.fork(by=stranger)
    await pull.review("/crew fix these"); await pull.review_comment("…", path="a.py", line=1)
    await repo.rename("gadgets"); await repo.archive()
    await github.until(lambda: issue.dashboard)

Pull requests and CI:

    pull = await repo.gets_pull()                       # waits; also repo.pulls, pull.pull.draft
    await pull.push({"a.py": "…"}); await pull.merge(); await pull.merge("squash")
    await pull.mark_ready(); await pull.convert_to_draft()
    await pull.start_ci(); await pull.finish_ci("failure", "FAILED test_a", name="tests")
    await pull.set_status("failure", "2 errors")
    await pull.check_runs[0].rerun()                    # the App's own: .conclusion, .output
    await pull.review_threads[0].resolve()              # .resolved_by, .is_outdated, .reply("…")
    await repo.force_push({"a.py": "…"}, branch="fix"); await repo.delete_branch("fix")
    await fork.delete(); repo.head_of("fix"); repo.read("a.py", "fix")
    await repo.commit({"run": Executable("…"), "lib": Submodule(sha)})
    await repo.commit({"a.bin": repo.store_large_file(b"…")})       # LFS: repo.large_files

A push over HTTP is refused for `repo.protect("crew/*")`, for a token in it once
`repo.scans_for_secrets`, and for a workflow unless the App's token has `workflows: write`. The
author of a fork's pull request lets maintainers push, unless `maintainer_can_modify=False`.

The world:

    github.add_user("ada"), github.add_repository("acme/tools"), github.install(account, [repo])
    github.add_team("acme/core", [writer]), repo.grant(user_or_team, "write")
    github.suspend(installation), github.uninstall(installation), github.expire_tokens()
    github.clock.advance(3600), github.clock.freeze()

Webhooks (the App has no hook, and so no deliveries log, until `send_to`):

    github.webhooks.send_to(url)              # or an async function of (headers, body)
    github.webhooks.drop()                    # the next one fails, and is in the log
    github.webhooks.drop(times=ALWAYS, logged=False), .double(), .hold(), .release(reverse=True)
    github.webhooks.redeliver(github.webhooks.deliveries[-1]); await github.webhooks.settled()

Faults bind the App only. A path is a regular expression, searched for in the REST path:

    github.faults.fail("POST", "/comments$", status=403, retry_after=1, times=2)
    github.faults.fail("POST", "/comments$", status=502, stored=True)
    github.faults.hang("POST", "/comments$", stored=True); github.faults.clear()
    github.faults.latency = 0.15
    github.limits.per_minute, .per_hour, .primary, .counted, .not_modified
    github.requests, github.app_requests("POST", "/reactions$"), github.notified(operator)
"""

from .faults import ALWAYS
from .git import Executable, Submodule
from .hub import GitHubStandIn
from .model import App, Comment, Installation, Issue, Repository, Review, ReviewComment, User
from .wire import ApiError

__all__ = [
    "ALWAYS",
    "ApiError",
    "App",
    "Comment",
    "Executable",
    "GitHubStandIn",
    "Installation",
    "Issue",
    "Repository",
    "Review",
    "ReviewComment",
    "Submodule",
    "User",
]
