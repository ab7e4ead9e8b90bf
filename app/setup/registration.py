"""Taking a GitHub App into a home: its key, its webhook secret and its settings.

GitHub hands a key over once. So its answer is saved whole before anything else is tried, and
`complete` can be repeated from that file after a crash or a failure.
"""

import json
import os
import secrets
import tempfile
from pathlib import Path
from typing import Any

from crewline.app.config import load_config
from crewline.app.config_edit import edit_config
from crewline.app.home import Home
from crewline.app.setup.invitations import Invitations
from crewline.app.setup.manifest import Plan
from crewline.bot.github import GitHub, GitHubError, Json, Refused, convert_manifest
from crewline.bot.settings import GitHubServer, GitHubSettings
from crewline.runner.errors import UserError
from crewline.runner.files import create_file, replace_file


class Registration:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._invitations = Invitations(home)
        self._saved = home.keys / "registration.json"

    def begin(self, plan: Plan) -> str:
        """Returns the `state` to send with the manifest."""
        self._refuse_second_app()
        return self._invitations.issue(plan)

    async def convert(self, code: str, state: str) -> None:
        """Fetch the App that a manifest made."""
        plan = self._invitations.plan(state)
        self._refuse_second_app()
        try:
            app = await convert_manifest(GitHubServer(url=plan.github_url), code)
        except Refused as error:
            self._invitations.spend(state)
            raise UserError(
                f"{error}. The code for the new App has expired: it lasts an hour and works once."
                " Delete that App in GitHub's settings and create another here, or connect it"
                " with `crewline setup`."
            ) from None
        except GitHubError as error:
            raise UserError(
                f"{str(error).rstrip('.')}. Your App exists, and its key can be fetched for an"
                f" hour. Check that this machine reaches {plan.github_url}, then reload this page."
            ) from None
        self._save(plan, app)
        self._invitations.spend(state)

    async def adopt(self, plan: Plan, app_id: int, key: str) -> None:
        """Take an App that was made on GitHub's own form, if GitHub accepts its key."""
        self._refuse_second_app()
        pem = "".join(f"{line.strip()}\n" for line in key.lstrip("\ufeff").strip().splitlines())
        settings = GitHubSettings(url=plan.github_url, app_id=app_id)
        with tempfile.TemporaryDirectory(dir=self._home.keys) as folder:
            create_file(settings.private_key_path(Path(folder)), pem)
            try:
                async with GitHub.open(settings, Path(folder)) as github:
                    app = (await github.request("GET", "/app", installation=None)).json()
            except UserError:
                raise UserError(
                    "That is not a private key. Give the whole `.pem` file that GitHub downloaded,"
                    " from its BEGIN line to its END line."
                ) from None
            except Refused as error:
                raise UserError(f"{error}. Check that the key belongs to App {app_id}.") from None
        self._save(plan, app | {"pem": pem})

    async def complete(self) -> None:
        """Put a saved answer to use, if there is one."""
        if not self._saved.exists():
            return
        saved = json.loads(self._saved.read_text())
        plan, app = Plan(**saved["plan"]), saved["app"]
        settings = GitHubSettings.model_validate(saved["settings"])
        keys = self._home.keys
        create_file(settings.private_key_path(keys), app["pem"])
        if plan.webhook_url:
            secret = app.get("webhook_secret") or secrets.token_hex(32)
            create_file(settings.webhook_secret_path(keys), secret)
        if load_config(self._home).github is None:
            edit_config(self._home, lambda config: _record(config, plan, saved["settings"]))
        if plan.webhook_url:
            await self._configure_hook(plan.webhook_url, settings)
        self._saved.unlink()

    async def _configure_hook(self, url: str, settings: GitHubSettings) -> None:
        # A manifest cannot set the content type, and GitHub may have issued no secret.
        file = settings.webhook_secret_path(self._home.keys)
        hook = {"url": url, "content_type": "json", "secret": file.read_text()}
        try:
            async with GitHub.open(settings, self._home.keys) as github:
                await github.request("PATCH", "/app/hook/config", installation=None, json=hook)
        except Refused as error:
            self._saved.unlink()
            raise UserError(
                f"The App's webhook could not be set, so Crewline polls. {error}. In the App's"
                f" settings, activate the webhook with the URL {url} and the secret in {file}."
            ) from None

    def _save(self, plan: Plan, app: Json) -> None:
        settings: dict[str, Any] = {"app_id": app["id"], **self._free_file_names(app["id"])}
        if plan.github_url != GitHubServer().url:
            settings = {"url": plan.github_url, **settings}
        owner = app.get("owner") or {}
        if owner.get("type") == "User":
            settings["operators"] = {"users": [owner["id"]]}
        replace_file(
            self._saved, json.dumps({"plan": vars(plan), "app": app, "settings": settings})
        )

    def _free_file_names(self, app_id: int) -> dict[str, str]:
        """Other names than the usual ones, if an earlier App's files hold those."""
        usual, keys = GitHubSettings(app_id=app_id), self._home.keys
        files = (usual.private_key_path(keys), usual.webhook_secret_path(keys))
        if not any(map(os.path.lexists, files)):
            return {}
        tag = f"{app_id}-{secrets.token_hex(2)}"
        return {"private_key": f"app-{tag}.pem", "webhook_secret_file": f"webhook-secret-{tag}"}

    def _refuse_second_app(self) -> None:
        if load_config(self._home).github or self._saved.exists():
            raise UserError(
                "This Crewline has a GitHub App already, and keeps it. To change to another, first"
                " remove the `github` section from `config.yaml`."
            )


def _record(config: dict[str, Any], plan: Plan, settings: dict[str, Any]) -> None:
    config["github"] = settings
    if plan.public_url:
        config.setdefault("server", {})["public_url"] = plan.public_url
