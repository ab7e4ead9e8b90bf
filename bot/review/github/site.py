"""What every step of a pull request's review works with."""

from dataclasses import dataclass, field
from pathlib import Path

from crewline.bot.commands.order import Parts
from crewline.bot.commands.retrying import patiently
from crewline.bot.commands.threads import Binding
from crewline.bot.github import Repository, Thread
from crewline.bot.github.pulls import Pull
from crewline.bot.pulls.follow import rounds
from crewline.bot.review.github.feedback import Feedback, Listener
from crewline.bot.review.github.settings import Policy, PullReviewSettings
from crewline.bot.review.github.wording import Writer
from crewline.bot.review.reviews import Reviews
from crewline.runner.errors import NotFound


@dataclass(frozen=True)
class Site:
    parts: Parts
    settings: PullReviewSettings
    reviews: Reviews
    home: Path
    listeners: list[Listener] = field(default_factory=list)

    async def tell(self, feedback: Feedback) -> None:
        """The one way by which an operator's 👎 or reply on a finding is passed on."""
        for listener in self.listeners:
            await listener(feedback)

    def repository(self, thread: Thread) -> Repository:
        if repository := self.parts.repositories.get(thread.repository):
            return repository
        raise NotFound("The App is no longer installed on the repository.")

    def policy(self, thread: Thread) -> Policy:
        return self.settings.policy(self.repository(thread).full_name)

    def writer(self, thread: Thread) -> Writer:
        url = f"{self.parts.settings.url}/{self.repository(thread).full_name}"
        return Writer(self.parts.publisher.filter, url)

    def binding(self, thread: Thread) -> Binding:
        """A thread is bound before it gets a run."""
        binding = self.parts.threads.find(thread)
        assert binding is not None
        return binding

    def is_exposed(self, thread: Thread) -> bool:
        return self.parts.publisher.is_exposed(thread, self.binding(thread).group)

    async def pull(self, thread: Thread) -> Pull:
        return await patiently(lambda: self.parts.pulls.get(thread))

    async def is_by_app(self, pull: Pull) -> bool:
        author = pull.author
        if not (author and author.is_bot):
            return False
        return author.login == (await patiently(self.parts.github.identity)).login

    async def operator_for(self, pull: Pull) -> str:
        """The login of whoever is told about a review that nobody asked for."""
        parts, binding = self.parts, self.binding(pull.thread)
        repository = self.repository(pull.thread)
        if binding.joined and (request := await rounds.last_request(parts, binding.group)):
            return request.operator.login
        if pull.author and parts.operators.known(repository, pull.author):
            return pull.author.login
        return next(iter(await parts.operators.logins(repository)), "")
