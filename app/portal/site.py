"""The portal as an application of its own, which the service loads when it is first asked for."""

import asyncio
from importlib import import_module

from jinja2 import FileSystemBytecodeCache
from quart import Quart, Response, request, send_from_directory
from werkzeug.exceptions import Forbidden

from crewline.app.portal import pages
from crewline.app.portal.navigation import Navigation
from crewline.app.service import Service
from crewline.app.web import errors
from crewline.app.web.access import Access
from crewline.app.web.forms import MAX_BODY_BYTES
from crewline.app.web.routing import LazyRule

FEATURES = (
    "actions",
    "live",
    "home",
    "groups",
    "terminals",
    "messages",
    "hosts",
    "editing",
    "logins",
    "changes",
    "memory",
    "runtime",
    "runners",
    "transcripts",
)
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    " frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
"""A response that sets a policy of its own keeps it."""


def build(service: Service, access: Access, stopping: asyncio.Event) -> Quart:
    # Quart's own templates are only the pages of errors.
    state = str(service.home.state)
    app = Quart(__name__, static_folder=None, template_folder=errors.TEMPLATES, instance_path=state)
    app.url_rule_class = LazyRule
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = MAX_BODY_BYTES
    errors.install(app)
    access.guard(app, for_programs=False)
    # Compiling its templates is most of what the first view after a start would wait for.
    (compiled := service.home.state / "templates").mkdir(exist_ok=True)
    pages.templates().bytecode_cache = FileSystemBytecodeCache(str(compiled))
    features = [import_module(f"{__package__}.{name}") for name in FEATURES]
    for feature in features:
        app.register_blueprint(feature.routes)
    app.extensions["portal"] = pages.Portal(service, stopping, Navigation.of(features))

    @app.before_request
    async def require_script() -> None:
        if request.method == "POST" and pages.SCRIPT_HEADER not in request.headers:
            raise Forbidden("Only the portal's own script may send this form. Is JavaScript off?")

    @app.get("/static/<version>/<path:name>")
    async def asset(version: str, name: str) -> Response:
        response = await send_from_directory(pages.STATIC, name)
        lasting = version == pages.asset_version()
        response.headers["Cache-Control"] = (
            "private, max-age=31536000, immutable" if lasting else "no-cache"
        )
        return response

    @app.after_request
    async def confine(response: Response) -> Response:
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return app
