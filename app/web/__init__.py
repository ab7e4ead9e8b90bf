"""Everything that the service answers over HTTP."""

import asyncio

from quart import Quart

from crewline.app import setup
from crewline.app.operations import API
from crewline.app.plugins import routes as plugin_routes
from crewline.app.service import Service
from crewline.app.web import api, errors, events, mcp, metrics, pages, portal, root, webhook
from crewline.app.web.access import Access
from crewline.app.web.routing import LazyRule


def create_app(service: Service, stopping: asyncio.Event) -> Quart:
    """Event streams end once `stopping` is set."""
    # Quart cannot work out an instance path inside a namespace package.
    app = Quart(__name__, static_folder=None, instance_path=str(service.home.state))
    app.url_rule_class = LazyRule
    app.config["MAX_CONTENT_LENGTH"] = webhook.MAX_BODY_BYTES
    errors.install(app)
    access = Access(service)
    access.guard(app, for_programs=True)
    app.register_blueprint(access.blueprint())
    app.register_blueprint(webhook.blueprint(service))
    app.register_blueprint(pages.blueprint(service))
    app.register_blueprint(plugin_routes.blueprint(service))
    app.register_blueprint(metrics.blueprint(service))
    api.install(app, service)
    app.register_blueprint(events.blueprint(service, stopping), url_prefix=API)
    app.register_blueprint(setup.blueprint(service), url_prefix="/setup")
    portal.install(app, service, access, stopping)
    mcp.install(app, service)
    root.install(app)
    return app
