"""The runner's commands as REST, under `/api`."""

from quart import Blueprint, Response, jsonify

from crewline.app.service import Service
from crewline.runner.commands import GetGroup, ListGroups, LoginChanged


def blueprint(service: Service) -> Blueprint:
    routes = Blueprint("api", __name__)

    @routes.get("/groups")
    async def groups() -> Response:
        return jsonify(await service.runner.execute(ListGroups()))

    @routes.get("/groups/<group>")
    async def group(group: str) -> Response:
        return jsonify(await service.runner.execute(GetGroup(group)))

    @routes.post("/logins/<integration>/changed")
    async def login_changed(integration: str) -> Response:
        await service.runner.execute(LoginChanged(integration))
        return jsonify({})

    return routes
