"""The Python API, git and GraphQL, as the other tests use them."""

import subprocess

import pytest

from tests.standins.github import ApiError
from tests.standins.github.git import ENVIRONMENT

THREAD = """query($number: Int!) { repository(owner: "acme", name: "widgets") {
  issueOrPullRequest(number: $number) { ... on Issue {
    title
    timelineItems(first: 5, itemTypes: [RENAMED_TITLE_EVENT]) {
      nodes { ... on RenamedTitleEvent { previousTitle actor { login } } } }
    comments(last: 2) { pageInfo { hasPreviousPage } nodes {
      databaseId fullDatabaseId createdViaEmail author { __typename login } editor { login }
      userContentEdits(first: 5) { nodes { diff editor { login } } } } } } } } }"""


def git(*arguments, cwd):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, *arguments]
    return subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)


def ask(github, query, **variables):
    return github.call(github.bot, "POST", "/graphql", {"query": query, "variables": variables})


async def test_replies_are_read_once_and_the_dashboard_is_not_one(github, issue):
    await issue.comment("Working <!-- crewline:dashboard -->", by=github.bot)
    await issue.comment("Done <!-- key -->", by=github.bot)
    assert await issue.next_reply() == "Done"
    assert issue.dashboard == "Working"
    with pytest.raises(AssertionError, match="a reply on #1"):
        await issue.next_reply(timeout=0)


async def test_only_writers_edit_other_peoples_comments(issue, operator, writer, stranger):
    comment = await issue.comment("mine")
    with pytest.raises(ApiError, match="403"):
        await comment.edit("theirs", by=stranger)
    await comment.edit("changed", by=writer)
    assert comment.author is operator
    assert [(r.editor, r.body) for r in comment.history] == [
        (operator, "mine"),
        (writer, "changed"),
    ]


async def test_mentions_notify_only_in_new_prose(github, issue, operator, writer):
    comment = await issue.comment("@operator, see `@writer` <!-- @writer -->", by=github.bot)
    await comment.edit("@writer", by=github.bot)
    assert github.notified(operator) == [comment]
    assert github.notified(writer) == []


async def test_graphql_names_editors_and_renames(github, issue, writer):
    await issue.comment("too old to be listed")
    comment = await issue.comment("one", via_email=True)
    await comment.edit("two", by=writer)
    await issue.comment("hello", by=github.bot)
    await issue.edit(title="Renamed", by=writer)

    thread = ask(github, THREAD, number=1)["data"]["repository"]["issueOrPullRequest"]
    edited, by_bot = thread["comments"]["nodes"]
    assert thread["comments"]["pageInfo"] == {"hasPreviousPage": True}
    assert (edited["databaseId"], edited["fullDatabaseId"]) == (comment.id, str(comment.id))
    assert edited["editor"] == {"login": "writer"}
    assert edited["createdViaEmail"]
    assert [edit["diff"] for edit in edited["userContentEdits"]["nodes"]] == ["two", "one"]
    assert by_bot["author"] == {"__typename": "Bot", "login": "crewline-test"}
    assert thread["timelineItems"]["nodes"] == [
        {"previousTitle": "Add a JSON flag", "actor": {"login": "writer"}}
    ]


async def test_a_deleted_node_is_null_beside_the_others(github, issue):
    comment = await issue.comment("gone")
    await comment.delete()
    query = "query($ids: [ID!]!) { nodes(ids: $ids) { id } }"
    answer = ask(github, query, ids=[comment.node_id, issue.node_id])
    assert answer["data"]["nodes"] == [None, {"id": issue.node_id}]
    assert [(e["type"], e["path"]) for e in answer["errors"]] == [("NOT_FOUND", ["nodes", 0])]


@pytest.mark.parametrize("fields", ["nonsense", "bodyText", "comments { nodes { id } }"])
def test_a_field_that_cannot_be_served_fails_the_test(github, issue, fields):
    ask(github, f'{{ node(id: "{issue.node_id}") {{ ... on Issue {{ {fields} }} }} }}')
    assert github.problems.pop().startswith("GraphQL")


async def test_a_review_takes_a_reaction_through_graphql(github, repo):
    await repo.commit({"a.py": "1\n"}, branch="fix")
    review = await (await repo.open_pull("fix")).review("/crew fix these")
    query = """mutation($id: ID!) {
      addReaction(input: {subjectId: $id, content: EYES}) { reaction { content } } }"""
    assert "errors" not in ask(github, query, id=review.node_id)
    assert review.bot_reactions == ["eyes"]


async def test_a_push_to_a_fork_moves_its_pull_request(github, repo, stranger, tmp_path):
    github.webhooks.send_to(None)
    fork = await repo.fork(by=stranger)
    await fork.commit({"a.py": "1\n"}, branch="feature/#12-x", by=stranger)
    pull = await repo.open_pull("feature/#12-x", source=fork, by=stranger)
    github.clock.advance(60)

    git("clone", "-b", "feature/#12-x", fork.push_url(stranger), ".", cwd=tmp_path)
    git("commit", "--allow-empty", "-m", "More", cwd=tmp_path)
    assert git("push", cwd=tmp_path).returncode == 0

    head = git("rev-parse", "HEAD", cwd=tmp_path).stdout.strip()
    assert f"{head}\trefs/pull/1/head" in git("ls-remote", repo.push_url(stranger), cwd="/").stdout
    await github.webhooks.settled()
    delivery = github.webhooks.deliveries[-1]
    assert (delivery.action, delivery.payload["after"]) == ("synchronize", head)
    assert fork.pushed_at >= pull.created_at + 60


def test_git_follows_the_access_rules(github, repo, operator, stranger, tmp_path):
    def as_app(**narrowing):
        token = github.installation_token(**narrowing)
        return repo.clone_url.replace("://", f"://x-access-token:{token}@")

    def pushes(url, ref="refs/heads/topic"):
        return git("push", url, f"HEAD:{ref}", cwd=tmp_path).returncode == 0

    assert git("ls-remote", repo.clone_url, cwd=tmp_path).returncode != 0
    assert "not found" in git("ls-remote", as_app(repositories=[]), cwd=tmp_path).stderr
    assert git("clone", as_app(), ".", cwd=tmp_path).returncode == 0
    assert not pushes(repo.push_url(stranger))
    assert not pushes(as_app(permissions={"contents": "read"}))
    assert not pushes(repo.push_url(operator), "refs/pull/1/head")
    assert pushes(repo.push_url(operator))
    assert set(repo.git.branches()) == {"main", "topic"}
