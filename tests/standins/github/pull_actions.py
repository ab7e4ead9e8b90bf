"""What people and CI do with branches and pull requests, each in one call."""

import hashlib
from urllib.parse import quote

from .wire import ApiError


def mutate(hub, by, name, field, id):
    query = f"mutation($id: ID!) {{ {name}(input: {{{field}: $id}}) {{ clientMutationId }} }}"
    answer = hub.call(by, "POST", "/graphql", {"query": query, "variables": {"id": id}})
    if "errors" in answer:
        raise ApiError(422, answer["errors"][0]["message"])


class BranchActions:
    def head_of(self, branch=None):
        return self.git.branches().get(branch or self.default_branch)

    def read(self, path, ref=None):
        """A file's text, less its last newline. None if there is no such file."""
        return self.git.attempt("cat-file", "blob", f"{ref or self.default_branch}:{path}")

    def protect(self, *patterns):
        """Refuse every push over HTTP to these branches. A pattern is a shell's."""
        self.protected += patterns

    async def force_push(self, files, *, branch, message="Start again", by=None):
        """Replace the branch with one commit on top of the default branch."""
        return self.hub.commit(self, files, branch, message, by, parent=self.head_of())

    async def delete_branch(self, branch, *, by=None):
        self.hub.call(by, "DELETE", f"{self.path}/git/refs/heads/{quote(branch)}")

    async def delete(self, *, by=None):
        self.hub.call(by or self.owner, "DELETE", self.path)

    def store_large_file(self, content):
        """Put it in LFS, and return the pointer to commit in its place."""
        oid = hashlib.sha256(content).hexdigest()
        self.large_files[oid] = content
        return (
            f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"
        )

    @property
    def pulls(self):
        return [issue for issue in self.live_issues if issue.pull]

    @property
    def open_pulls(self):
        return [issue for issue in self.pulls if issue.state == "open"]

    async def gets_pull(self, count=1):
        """Wait for the nth pull request."""
        await self.hub.until(lambda: len(self.pulls) >= count, what="a pull request")
        return self.pulls[count - 1]


class PullActions:
    async def push(self, files, *, message="Change files", by=None):
        source = self.pull.head_repo
        by = by or (None if source is self.repo else source.owner)
        return await source.commit(files, branch=self.pull.head, message=message, by=by)

    async def merge(self, method="merge", *, by=None):
        return self.hub.call(by, "PUT", f"{self.pull_path}/merge", {"merge_method": method})["sha"]

    async def mark_ready(self, *, by=None):
        mutate(self.hub, by, "markPullRequestReadyForReview", "pullRequestId", self.node_id)

    async def convert_to_draft(self, *, by=None):
        mutate(self.hub, by, "convertPullRequestToDraft", "pullRequestId", self.node_id)

    async def start_ci(self, *, name="tests", commit=None):
        return await self.finish_ci(None, name=name, commit=commit)

    async def finish_ci(self, conclusion="success", log="", *, name="tests", commit=None, **where):
        """An Actions job on the head. `log` is what its last step printed.

        It is of the latest start of its `workflow`, or of another if `anew`.
        """
        return self.hub.run_job(
            self.repo, commit or self.pull.head_sha, name, conclusion, log, **where
        )

    async def set_status(self, state, description=None, *, context="ci/build", by=None):
        data = {"state": state, "context": context, "description": description}
        self.hub.call(by, "POST", f"{self.repo.path}/statuses/{self.pull.head_sha}", data)

    @property
    def check_runs(self):
        """The App's own, on the head."""
        return [r for r in self.repo.runs_of(self.pull.head_sha) if r.app is not self.hub.actions]

    @property
    def review_threads(self):
        """The first comment of each."""
        return [each for each in self.review_comments if not each.in_reply_to]


class ThreadActions:
    async def resolve(self, *, by=None):
        mutate(self.hub, by, "resolveReviewThread", "threadId", self.thread_id)

    async def unresolve(self, *, by=None):
        mutate(self.hub, by, "unresolveReviewThread", "threadId", self.thread_id)


class CheckRunActions:
    async def rerun(self, button=None, *, by=None):
        """GitHub's own link, `"all"` for "Re-run all checks", or one of its buttons."""
        self.repo.hub.press(self, by, button)
