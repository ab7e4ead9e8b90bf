"""The routes of set-up. They answer a browser with pages, and `crewline setup` with JSON.

Sign-in and the Origin check against forged forms come from `app/web/access.py`.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from quart import Blueprint, abort, jsonify, redirect, request, url_for
from quart.typing import ResponseReturnValue

from crewline.app.service import Service
from crewline.app.setup import answers, views
from crewline.app.setup.guide import Guide
from crewline.app.setup.progress import Account, Progress
from crewline.app.setup.survey import survey, with_advice
from crewline.bot.github import GitHubError
from crewline.runner.errors import UserError

T = TypeVar("T")

MAX_FORM_BYTES = 64 * 1024
_KEPT_FIELDS = ("name", "organisation", "github_url", "public_url", "login")


def build(service: Service) -> Blueprint:
    routes = Blueprint("setup", __name__, template_folder="templates", static_folder="static")
    routes.add_app_template_filter(views.with_code)
    guide, turn = Guide(service), asyncio.Lock()

    async def alone(work: Callable[[], Awaitable[T]]) -> T:
        async def in_turn() -> T:
            async with turn:
                return await work()

        # A closed tab cancels its request, perhaps while GitHub is handing over the key.
        return await asyncio.shield(in_turn())

    async def look(errors: list[str]) -> Progress:
        try:
            await guide.catch_up()
        except (UserError, GitHubError) as error:
            errors += {_message(error)} - set(errors)
        progress = await survey(service)
        if service.config.github and service.bot is None and errors:
            progress.trouble = errors.pop()
        return progress

    async def page(*failures: str, candidate: Account | None = None) -> ResponseReturnValue:
        errors = list(failures)
        progress = await alone(lambda: look(errors))
        if _wants_json():
            return jsonify(progress=progress, errors=errors)
        given = await request.values
        typed = {"name": answers.suggested_name(), "public_url": service.config.server.public_url}
        typed |= {name: given[name] for name in _KEPT_FIELDS if name in given}
        kept = {name: text for name, text in typed.items() if text}
        return await views.steps(progress, errors=errors, typed=kept, candidate=candidate)

    async def act(
        work: Callable[[], Awaitable[None]], waited: int | None = None
    ) -> ResponseReturnValue:
        await alone(work)
        return {} if _wants_json() else redirect(url_for(".show", waited=waited), 303)

    @routes.before_request
    async def limit_size() -> None:
        if (request.content_length or 0) > MAX_FORM_BYTES:
            abort(413, f"A set-up form holds at most {MAX_FORM_BYTES // 1024} KiB.")

    @routes.errorhandler(UserError)
    @routes.errorhandler(GitHubError)
    async def failed(error: Exception) -> ResponseReturnValue:
        return ({"error": _message(error)}, 400) if _wants_json() else await page(_message(error))

    @routes.get("/", strict_slashes=False)
    async def show() -> ResponseReturnValue:
        # GitHub comes back here with an `installation_id`. Anyone could forge it, so it is unread.
        return await page()

    @routes.post("/sandbox")
    async def give_up_sandbox() -> ResponseReturnValue:
        if await _field("understood") != "yes":
            raise UserError("To run without a sandbox, first tick the box that says what it means.")
        return await act(guide.give_up_sandbox)

    @routes.post("/app")
    async def hand_off() -> ResponseReturnValue:
        plan = answers.plan(await request.form)
        return await views.handoff(plan, guide.registration.begin(plan))

    @routes.get("/created")
    async def created() -> ResponseReturnValue:
        code, state = request.args.get("code", ""), request.args.get("state", "")
        return await act(lambda: guide.registration.convert(code, state))

    @routes.post("/adopt")
    async def adopt() -> ResponseReturnValue:
        plan = answers.plan(await request.form)
        app_id, key = answers.app_id(await _field("app_id")), await _field("key")
        return await act(lambda: guide.registration.adopt(plan, app_id, key))

    @routes.post("/operator/find")
    async def find_operator() -> ResponseReturnValue:
        login = await _field("login")
        account = await alone(lambda: guide.find_operator(login))
        return jsonify(account) if _wants_json() else await page(candidate=account)

    @routes.post("/operator")
    async def confirm_operator() -> ResponseReturnValue:
        login, shown_id = await _field("login"), await _field("id")
        return await act(lambda: guide.confirm_operator(login, shown_id))

    @routes.post("/control")
    async def choose_control() -> ResponseReturnValue:
        name = await _field("repository")
        return await act(lambda: guide.choose_control(name))

    @routes.post("/agent")
    async def choose_agent() -> ResponseReturnValue:
        name = (await _field("integration")).strip().lower()
        return await act(lambda: guide.choose_agent(name))

    @routes.post("/login")
    async def log_in() -> ResponseReturnValue:
        secret = await _field("secret")
        return await act(lambda: guide.log_in(secret))

    @routes.post("/hosts")
    async def allow_hosts() -> ResponseReturnValue:
        hosts = answers.hosts(" ".join((await request.form).getlist("host")))
        return await act(lambda: guide.allow_hosts(hosts))

    @routes.post("/ring")
    async def ring() -> ResponseReturnValue:
        return await act(guide.ring, waited=0)

    return routes


async def _field(name: str) -> str:
    return str((await request.form).get(name, ""))


def _wants_json() -> bool:
    return request.accept_mimetypes.best == "application/json"


def _message(error: Exception) -> str:
    return with_advice(error) if isinstance(error, GitHubError) else str(error)
