"""The set-up page as a browser sees it."""

import json
from collections.abc import Mapping, Sequence

from markupsafe import Markup, escape
from quart import Response, render_template, request, url_for

from crewline.app.setup.manifest import PERMISSIONS, PURPOSES, Plan, manifest
from crewline.app.setup.progress import ABOUT_HOSTS, FIRST_COMMANDS, UNSANDBOXED, Account, Progress


async def steps(
    progress: Progress,
    *,
    errors: Sequence[str],
    typed: Mapping[str, str],
    candidate: Account | None,
) -> Response:
    page = await render_template(
        "setup/steps.html",
        progress=progress,
        errors=errors,
        typed=typed,
        candidate=candidate,
        waited=request.args.get("waited", type=int) if progress.current == "ring" else None,
        about_hosts=ABOUT_HOSTS,
        unsandboxed=UNSANDBOXED,
        first_commands=FIRST_COMMANDS,
    )
    return _response(page, 400 if errors else 200, "'self'")


async def handoff(plan: Plan, state: str) -> Response:
    # The address as the browser knows it, which a forwarded port or a proxy changes.
    origin = request.origin or request.host_url.rstrip("/")
    # It stays in the App's settings, where others may read it. The browser finds the root itself.
    setup_url = origin + url_for(".show").removeprefix(request.root_path)
    fields = manifest(plan, redirect_url=origin + url_for(".created"), setup_url=setup_url)
    page = await render_template(
        "setup/handoff.html",
        plan=plan,
        state=state,
        manifest=json.dumps(fields),
        permissions=PERMISSIONS,
        purposes=PURPOSES,
    )
    return _response(page, 200, f"'self' {plan.github_url}")


def with_code(text: str) -> Markup:
    """Escape a message, and set what stands between backticks as code."""
    return Markup().join(
        Markup("<code>%s</code>") % part if index % 2 else escape(part)
        for index, part in enumerate(text.split("`"))
    )


def _response(page: str, status: int, form_targets: str) -> Response:
    policy = (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:;"
        f" base-uri 'none'; frame-ancestors 'none'; form-action {form_targets}"
    )
    # Not `no-referrer`, which would blank the Origin that our own forms are checked by.
    headers = {"Content-Security-Policy": policy, "Referrer-Policy": "strict-origin"}
    return Response(page, status, headers)
