"""What people do, for tests that read like a conversation.

Each action is the REST call that the person would make, so it meets the same rules and raises
`ApiError` where GitHub would refuse.
"""

import re

DASHBOARD_MARKER = "<!-- crewline:dashboard -->"
PATIENCE = 40


def visible(body):
    return re.sub(r"<!--.*?-->", "", body, flags=re.DOTALL).strip()


class RepositoryActions:
    async def open_issue(self, title="It crashes", body="", *, labels=(), by=None):
        data = {"title": title, "body": body, "labels": list(labels)}
        return self.issues[self.hub.call(by, "POST", f"{self.path}/issues", data)["number"]]

    async def open_pull(
        self, head, title="A change", body="", *, source=None, base=None, by=None, **more
    ):
        """`more` may be `draft` and `maintainer_can_modify`."""
        if source:
            head = f"{source.owner.login}:{head}"
        data = {"title": title, "body": body, "head": head, "base": base or self.default_branch}
        data |= more
        return self.issues[self.hub.call(by, "POST", f"{self.path}/pulls", data)["number"]]

    async def commit(self, files, *, branch=None, message="Change files", by=None):
        """Push one commit and return its id. A file whose content is None is removed."""
        return self.hub.commit(self, files, branch or self.default_branch, message, by)

    async def fork(self, *, by):
        return self.hub.repositories[self.hub.call(by, "POST", f"{self.path}/forks")["id"]]

    async def rename(self, name, *, by=None):
        self.hub.call(by, "PATCH", self.path, {"name": name})

    async def archive(self, *, by=None):
        self.hub.call(by, "PATCH", self.path, {"archived": True})


class TextActions:
    async def react(self, content, *, by=None):
        self.hub.call(by, "POST", f"{self.path}/reactions", {"content": content})

    @property
    def bot_reactions(self):
        return [reaction.content for reaction in self.reactions if reaction.user.type == "Bot"]

    async def gets_reaction(self, content, *, timeout=PATIENCE):
        await self.hub.until(
            lambda: content in self.bot_reactions, timeout=timeout, what=f"{content} on {self}"
        )

    @property
    def text(self):
        return visible(self.body)

    def erase_revision(self, index):
        """As a writer can in the browser: the text goes, its editor and time stay."""
        self.history[index] = self.history[index]._replace(body=None)


class CommentActions(TextActions):
    async def edit(self, body, *, by=None):
        self.hub.call(by, "PATCH", self.path, {"body": body})

    async def delete(self, *, by=None):
        self.hub.call(by, "DELETE", self.path)

    async def reply(self, body, *, by=None):
        """Answer a review comment in its thread."""
        path = f"{self.issue.pull_path}/comments/{self.id}/replies"
        return self.hub.texts[self.hub.call(by, "POST", path, {"body": body})["id"]]


class ReviewActions(TextActions):
    async def edit(self, body, *, by=None):
        self.hub.call(by, "PUT", self.path, {"body": body})

    async def submit(self, event="COMMENT", *, by=None):
        self.hub.call(by, "POST", f"{self.path}/events", {"event": event})


class IssueActions(TextActions):
    async def comment(self, body, *, by=None, via_email=False):
        with self.hub.lock:
            comment = self._post(by, f"{self.path}/comments", body=body)
            comment.via_email = via_email
        return comment

    async def review(self, body, *, event="COMMENT", comments=(), by=None):
        """With `event=None` the review stays pending."""
        path = f"{self.pull_path}/reviews"
        return self._post(by, path, body=body, event=event, comments=list(comments))

    async def review_comment(self, body, *, path, line, by=None):
        anchor = {"path": path, "line": line, "commit_id": self.pull.head_sha}
        return self._post(by, f"{self.pull_path}/comments", body=body, **anchor)

    def _post(self, by, route, **data):
        return self.hub.texts[self.hub.call(by, "POST", route, data)["id"]]

    async def edit(self, body=None, *, title=None, by=None):
        changes = {"body": body, "title": title}
        self.hub.call(by, "PATCH", self.path, {k: v for k, v in changes.items() if v is not None})

    async def close(self, *, by=None):
        self.hub.call(by, "PATCH", self.path, {"state": "closed"})

    async def reopen(self, *, by=None):
        self.hub.call(by, "PATCH", self.path, {"state": "open"})

    async def label(self, *names, by=None):
        self.hub.call(by, "POST", f"{self.path}/labels", {"labels": list(names)})

    async def unlabel(self, name, *, by=None):
        self.hub.call(by, "DELETE", f"{self.path}/labels/{name}")

    async def lock(self, *, by=None):
        self.hub.call(by, "PUT", f"{self.path}/lock")

    async def delete(self, *, by=None):
        query = "mutation($id: ID!) { deleteIssue(input: {issueId: $id}) { clientMutationId } }"
        data = {"query": query, "variables": {"id": self.node_id}}
        answer = self.hub.call(by, "POST", "/graphql", data)
        assert "errors" not in answer, answer

    def _by_bots(self):
        comments = sorted([*self.comments, *self.review_comments], key=lambda each: each.id)
        return [each for each in comments if each.author and each.author.type == "Bot"]

    @property
    def replies(self):
        """The App's comments, inline ones included, without its dashboard."""
        return [each for each in self._by_bots() if DASHBOARD_MARKER not in each.body]

    @property
    def unread_replies(self):
        return [reply for reply in self.replies if reply.id not in self.read_replies]

    async def next_reply(self, *, timeout=PATIENCE):
        unread = await self.hub.until(
            lambda: self.unread_replies, timeout=timeout, what=f"a reply on #{self.number}"
        )
        self.read_replies.add(unread[0].id)
        return unread[0].text

    @property
    def dashboards(self):
        return [each for each in self._by_bots() if DASHBOARD_MARKER in each.body]

    @property
    def dashboard(self):
        boards = self.dashboards
        assert len(boards) <= 1, f"#{self.number} has {len(boards)} dashboards"
        return boards[0].text if boards else None
