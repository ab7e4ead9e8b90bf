"""The front page, and the health check."""

from quart import Blueprint, redirect, render_template
from quart.typing import ResponseReturnValue

from crewline.app.service import Service


def blueprint(service: Service) -> Blueprint:
    routes = Blueprint("pages", __name__)

    @routes.get("/health")
    async def health() -> ResponseReturnValue:
        return {"status": "ok" if service.ready.is_set() else "starting"}

    @routes.get("/")
    async def front() -> ResponseReturnValue:
        github = service.config.github
        if github is None or not github.control_repository:
            return redirect("/setup")
        lines = [
            "Comment `/crew` and a request on an issue, and an agent answers there.",
            "In a terminal, `crewline status` shows who is working, and `crewline doctor` checks"
            " that all is well.",
        ]
        return await render_template(
            "notice.html", title="Crewline is running", lines=lines, link=("/setup", "Open set-up")
        )

    return routes
