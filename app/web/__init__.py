"""Everything that the service answers over HTTP."""

from quart import Quart

from crewline.app import setup
from crewline.app.service import Service
from crewline.app.web import access, api, errors, pages, webhook


def create_app(service: Service) -> Quart:
    app = Quart(__name__)
    app.config["MAX_CONTENT_LENGTH"] = webhook.MAX_BODY_BYTES
    errors.install(app)
    access.install(app, service)
    app.register_blueprint(webhook.blueprint(service))
    app.register_blueprint(pages.blueprint(service))
    app.register_blueprint(api.blueprint(service), url_prefix="/api")
    app.register_blueprint(setup.blueprint(service), url_prefix="/setup")
    return app
