"""Making an App from a manifest in the browser, and installing it."""

import ipaddress
import json
import secrets
from urllib.parse import urlencode, urlsplit

from . import shapes
from .limits import HOUR
from .pages import render
from .routing import rest, web
from .wire import ApiError, found, not_found, redirect

MAX_NAME = 34
KEYS = {
    *("name", "url", "description", "public", "redirect_url", "callback_urls", "setup_url"),
    *("setup_on_update", "request_oauth_on_install", "hook_attributes"),
    *("default_permissions", "default_events"),
}
PERMISSIONS = {
    *("actions", "administration", "checks", "contents", "issues", "members", "metadata"),
    *("pull_requests", "statuses", "workflows"),
}
EVENT_PERMISSIONS = {
    "repository": "metadata",
    "push": "contents",
    "status": "statuses",
    "workflow_run": "actions",
    **dict.fromkeys(["issues", "issue_comment"], "issues"),
    **dict.fromkeys(["check_run", "check_suite"], "checks"),
    **{
        f"pull_request{suffix}": "pull_requests"
        for suffix in ("", "_review", "_review_comment", "_review_thread")
    },
}


def _is_local(url):
    host = urlsplit(url).hostname or "localhost"
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def _faults(manifest):
    permissions = {"metadata": "read", **manifest.get("default_permissions", {})}
    events, hook = manifest.get("default_events", []), manifest.get("hook_attributes")
    for key in sorted(manifest.keys() - KEYS):
        yield f'"{key}" is not a permitted key.'
    if not manifest.get("url"):
        yield '"url" wasn\'t supplied.'
    if (events or hook is not None) and not (hook or {}).get("url"):
        yield "Hook url cannot be blank"
    elif hook and _is_local(hook["url"]):
        yield "Hook url is not supported because it isn't reachable over the public Internet"
    for name, level in permissions.items():
        if name not in PERMISSIONS or level not in ("read", "write"):
            yield f"Default permission records resource is not included in the list: {name}"
    for event in events:
        if event not in EVENT_PERMISSIONS:
            yield f"Default events unsupported: {event}"
        elif EVENT_PERMISSIONS[event] not in permissions:
            yield f"Default events are not supported by permissions: {event}"


def _name_fault(hub, name):
    if not shapes.slug(name):
        return "Name can't be blank"
    if len(name) > MAX_NAME:
        return f"Name cannot be longer than {MAX_NAME} characters"
    if any(app.slug == shapes.slug(name) for app in hub.apps):
        return "Name is already taken"
    return None


def _with_query(url, **query):
    return f"{url}{'&' if '?' in url else '?'}{urlencode(query)}"


@web("POST", "/settings/apps/new")
@web("POST", "/organizations/{organization}/settings/apps/new")
def new_app(call, organization=None):
    """The first POST shows the form; the second, which carries its `name`, creates the App."""
    hub, form = call.hub, call.request.form
    owner = found(hub.users.get(organization.lower())) if organization else call.user
    if organization and owner.type != "Organization":
        raise not_found()
    try:
        manifest = dict(json.loads(form["manifest"]))
    except (KeyError, TypeError, ValueError):
        raise ApiError(422, "Invalid GitHub App configuration: it is not a JSON object") from None
    if faults := list(_faults(manifest)):
        raise ApiError(422, f"Invalid GitHub App configuration: {' '.join(faults)}")

    name = form.get("name", manifest.get("name", ""))
    fault = _name_fault(hub, name) if "name" in form else None
    if fault or "name" not in form:
        shown = {"owner": owner, "name": name, "manifest": form["manifest"], "fault": fault}
        return render(call, "new_app.html", status=422 if fault else 200, **shown)

    hook_url = manifest.get("hook_attributes", {}).get("url")
    app = hub.add_app(
        name,
        owner,
        permissions=manifest.get("default_permissions", {}),
        events=manifest.get("default_events", []),
        public=manifest.get("public", False),
        setup_url=manifest.get("setup_url"),
        hook_url=hook_url,
        webhook_secret=hook_url and secrets.token_hex(20),
    )
    code = secrets.token_hex(20)
    hub.manifest_codes[code] = app
    state = {key: value for key, value in call.request.query.items() if key == "state"}
    return redirect(_with_query(manifest.get("redirect_url", "/"), code=code, **state))


@rest("POST", "/app-manifests/{code}/conversions", auth="none")
def convert(call, code):
    app = found(call.hub.manifest_codes.pop(code, None))
    if call.now > app.created_at + HOUR:
        raise not_found()
    private = {"pem": app.pem, "webhook_secret": app.webhook_secret}
    return shapes.app(call.hub, app) | private | {"client_secret": secrets.token_hex(20)}, 201


def _install_page(handler):
    for prefix in ("/apps/{slug}", "/github-apps/{slug}"):
        for method in ("GET", "POST"):
            web(method, prefix)(handler)
            web(method, prefix + "/installations/new")(handler)
    return handler


@_install_page
def install(call, slug):
    """A private App installs on its owner only. With no repository ticked, it gets all."""
    hub = call.hub
    app = found(next((app for app in hub.apps if app.slug == slug), None))
    repos = [repo for repo in hub.repositories.values() if repo.owner is app.owner]
    if call.request.method == "GET":
        return render(call, "install.html", app=app, repos=repos)

    chosen = [repo for repo in repos if repo.full_name in call.request.form]
    installation = next((i for i in hub.installations_of(app) if i.account is app.owner), None)
    action = "update" if installation else "install"
    installation = installation or hub.install(app.owner, chosen or None, app=app)
    for repo in chosen or repos:
        if not installation.covers(repo):
            hub.select(installation, repo)
    state = {key: value for key, value in call.request.query.items() if key == "state"}
    query = {"installation_id": installation.id, "setup_action": action, **state}
    return redirect(_with_query(app.setup_url or "/", **query))
