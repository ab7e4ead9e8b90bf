"""Where GitHub delivers. The signature is the only credential, so any Host is accepted."""

from quart import Blueprint, request
from quart.typing import ResponseReturnValue
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge, ServiceUnavailable, Unauthorized

from crewline.app.service import Service
from crewline.app.web import gate

MAX_BODY_BYTES = 25 * 1024 * 1024


def blueprint(service: Service) -> Blueprint:
    routes = Blueprint("webhook", __name__)
    bodies = gate.Bodies()

    @routes.post("/webhook")
    async def receive() -> ResponseReturnValue:
        with bodies.holding(min(request.content_length or MAX_BODY_BYTES, MAX_BODY_BYTES)):
            return await store()

    async def store() -> ResponseReturnValue:
        try:
            body = await request.get_data(cache=False, as_text=False, parse_form_data=False)
        except RequestEntityTooLarge:
            raise RequestEntityTooLarge("GitHub sends at most 25 MB. This is more.") from None
        await service.ready.wait()
        if service.bot is None:
            raise ServiceUnavailable("No GitHub App is set up yet.")
        if not service.db.room.can_write():
            raise gate.DiskFull
        # Here and not at the top: a service without an App never loads GitHub's libraries.
        from crewline.bot.intake import BadPayload, BadSignature

        try:
            await service.bot.webhook(dict(request.headers), body)
        except BadSignature as error:
            raise Unauthorized(str(error)) from None
        except BadPayload as error:
            raise BadRequest(str(error)) from None
        return {"stored": True}, 202

    return routes
