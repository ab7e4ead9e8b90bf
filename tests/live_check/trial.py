"""The steps, each reported with its time."""

import re
import secrets
import time
from contextlib import contextmanager, suppress

from crewline.app.cli.client import require_service
from crewline.app.config import load_config
from crewline.app.home import Home
from crewline.app.terminal import inert
from crewline.runner.errors import UserError

from . import guards
from .client import Client, Unavailable

FILE = "live-check.txt"
HEARING_SECONDS = 120
_NO_EYES = (
    "Is the App installed on this repository? `crewline doctor` checks its access, and"
    " `crewline why {url}` says what became of the comment."
)
_NO_END = "`crewline status` shows what the agent is doing. MINUTES=30 waits longer."


def main(env):
    name, patience, home = guards.repository_name(env), guards.patience(env), Home.find()
    if not (settings := load_config(home).github):
        raise UserError(f"{home.root} has no GitHub App. Run `crewline start` and open its link.")
    require_service(home)
    with Client(settings.rest_url, guards.token(env)) as client:
        say(f"Trying the App of {home.root} in {settings.url}/{name}\n")
        with step("Check the token and the repository"):
            user = client.call("GET", "/user")
            guards.require_operator(user, settings.operators)
            guards.require_scratch(client, name, settings.control_repository)
        with step("Open an issue"):
            trial = Trial(client, name, user["login"], patience)
        say(f"{'':16}{trial.issue['html_url']}")
        try:
            trial.ask_a_question()
            trial.ask_for_a_pull_request()
        except BaseException:
            try:
                trial.clean_up()
            except UserError as error:  # The first failure is the one to end with.
                say(str(error))
            raise
        trial.clean_up()
    say("\nThe main job works.")


def say(text):
    print(inert(text), flush=True)


@contextmanager
def step(name):
    began, mark = time.monotonic(), "FAIL"
    try:
        yield
        mark = "ok"
    finally:
        say(f"{mark:4} {time.monotonic() - began:7.1f} s  {name}")


class Trial:
    def __init__(self, client, name, login, patience):
        self.call, self.login, self.patience = client.call, login, patience
        self.repo = f"/repos/{name}"
        body = "Opened by `make live-check`, which closes it again."
        self.issue = self.call("POST", f"{self.repo}/issues", title=guards.TITLE, body=body)
        self.thread = f"{self.repo}/issues/{self.issue['number']}"
        self.command = None
        """The comment that the App has yet to finish."""
        self.replies = {}

    def ask_a_question(self):
        word = f"plover{secrets.randbelow(10**6)}"
        self._command("Comment /crew", f"/crew Answer with the word {word}. Change no file.")
        with step("The agent's answer"):
            self._until(lambda: self._was_said(word) or "rocket" in self._reactions(), _NO_END)
            if not self._was_said(word):
                raise UserError(f"No answer mentions @{self.login} and holds the word {word}.")
        self._rocket()

    def ask_for_a_pull_request(self):
        request = f"/crew pr Add the file {FILE} with one line of greeting, and commit it."
        self._command("Comment /crew pr", request)
        with step("The pull request"):
            self._until(lambda: "rocket" in self._reactions() or self._pull(), _NO_END)
            if not (pull := self._pull()):
                raise UserError(f"The App opened no pull request. {self._last_words()}")
            files = self.call("GET", f"{self.repo}/pulls/{pull['number']}/files")
            if FILE not in [each["filename"] for each in files]:
                raise UserError(f"{pull['html_url']} does not add {FILE}.")
        say(f"{'':16}{pull['html_url']}")
        self._rocket()

    def clean_up(self):
        with step("Clean up"):
            try:
                if self.command:
                    self.call("POST", f"{self.thread}/comments", body="/crew stop")
                if pull := self._pull():
                    self.call("PATCH", f"{self.repo}/pulls/{pull['number']}", state="closed")
                self.call("PATCH", self.thread, state="closed")
                if pull:
                    self.call("DELETE", f"{self.repo}/git/refs/heads/{pull['head']['ref']}")
            except UserError as error:
                left = f"Close {self.issue['html_url']}, its pull request and its branch."
                raise UserError(f"{error}\n{left}") from None

    def _command(self, name, text):
        with step(name):
            self.command = self.call("POST", f"{self.thread}/comments", body=text)
        with step("👀"):
            advice = _NO_EYES.format(url=self.command["html_url"])
            self._until(lambda: "eyes" in self._reactions(), advice, HEARING_SECONDS)

    def _rocket(self):
        with step("🚀"):
            self._until(lambda: "rocket" in self._reactions(), _NO_END)
        self.command = None

    def _until(self, condition, advice, most=None):
        began, seconds = time.monotonic(), min(self.patience, most or self.patience)
        while True:
            trouble = None
            try:
                has_failed = "confused" in self._reactions()
                self._read_replies()
                if has_failed:
                    self.command = None
                    raise UserError(f"The App reacted 😕. {self._last_words()}")
                if condition():
                    return
            except Unavailable as error:
                trouble = error
            if (waited := time.monotonic() - began) >= seconds:
                raise UserError(f"That did not come in {seconds:g} s. {trouble or advice}")
            time.sleep(min(max(waited / 10, 0.25), 5))

    def _reactions(self):
        path = f"{self.repo}/issues/comments/{self.command['id']}/reactions"
        return [each["content"] for each in self.call("GET", path) if guards.is_by_bot(each)]

    def _read_replies(self):
        """Each is shown as it comes, since it may ask for a login or a decision."""
        for each in self.call("GET", f"{self.thread}/comments?per_page=100"):
            text = re.sub(r"<!--.*?-->", "", each["body"], flags=re.DOTALL).strip()
            if guards.is_by_bot(each) and text.startswith(f"@{self.login}"):
                if each["id"] not in self.replies:
                    say(f"{'':16}> {' '.join(text.split())[:100]}")
                self.replies[each["id"]] = text

    def _was_said(self, word):
        self._read_replies()
        return any(word in text.lower() for text in self.replies.values())

    def _last_words(self):
        with suppress(Unavailable):
            self._read_replies()
        return "It said:\n\n" + self.replies[max(self.replies)] if self.replies else ""

    def _pull(self):
        """Only the App's own for this issue, since its branch is deleted."""
        closes = re.compile(rf"^Closes \S*#{self.issue['number']}\s*$", re.MULTILINE)
        for pull in self.call("GET", f"{self.repo}/pulls?per_page=100"):
            is_the_apps = guards.is_by_bot(pull) and pull["head"]["ref"].startswith("crew/")
            if is_the_apps and closes.search(pull["body"] or ""):
                return pull
        return None
