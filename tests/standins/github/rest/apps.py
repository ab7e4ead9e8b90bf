"""The App itself: installations, tokens, its hook and the deliveries log."""

from .. import shapes
from ..access import at_least, credential
from ..clock import iso
from ..routing import rest
from ..wire import ApiError, found, json_response


def _installation(call, id):
    mine = call.hub.installations_of(call.caller.app)
    return found(next((each for each in mine if each.id == id), None))


@rest("GET", "/app", auth="jwt")
def get_app(call):
    count = len(call.hub.installations_of(call.caller.app))
    return shapes.app(call.hub, call.caller.app) | {"installations_count": count}


@rest("GET", "/app/installations", auth="jwt")
def list_installations(call):
    mine = call.hub.installations_of(call.caller.app)
    return call.page(mine, lambda each: shapes.installation(call.hub, each))


@rest("GET", "/app/installations/{id}", auth="jwt")
def get_installation(call, id):
    return shapes.installation(call.hub, _installation(call, id))


@rest("GET", "~/installation", auth="jwt")
def get_repository_installation(call):
    mine = call.hub.installations_of(call.caller.app)
    covering = next((each for each in mine if each.covers(call.repo)), None)
    return shapes.installation(call.hub, found(covering))


@rest("POST", "/app/installations/{id}/access_tokens", auth="jwt")
def create_token(call, id):
    installation = _installation(call, id)
    if installation.suspended_at:
        raise ApiError(403, "This installation has been suspended")
    permissions = call.json.get("permissions") or installation.permissions
    if not all(at_least(installation.permissions.get(n), lvl) for n, lvl in permissions.items()):
        raise ApiError(422, "The permissions requested are not granted to this installation.")
    wanted = [*call.json.get("repositories", ()), *call.json.get("repository_ids", ())]
    known = {key: r for r in call.hub.covered_by(installation) for key in (r.id, r.name)}
    if not known.keys() >= set(wanted):
        raise ApiError(
            422,
            "There is at least one repository that does not exist or is not accessible to the "
            "parent installation.",
        )
    narrowed = [known[key] for key in wanted] or None
    secret = call.hub.installation_token(
        installation, permissions={"metadata": "read", **permissions}, repositories=narrowed
    )
    token = call.hub.tokens[secret]
    return {
        "token": secret,
        "expires_at": iso(token.expires_at),
        "permissions": token.permissions,
        "repository_selection": "selected" if narrowed or installation.selected else "all",
    }, 201


@rest("DELETE", "/installation/token", auth="installation")
def revoke_token(call):
    del call.hub.tokens[credential(call.request)[1]]


@rest("GET", "/installation/repositories", auth="installation")
def list_repositories(call):
    token = call.caller.token
    selection = "all" if token.installation.selected is None else "selected"
    repos = call.hub.covered_by(token)
    return call.page(repos, shapes.repository, key="repositories", repository_selection=selection)


def _hooked_app(call):
    found(call.caller.app.hook_url)
    return call.caller.app


@rest("GET", "/app/hook/config", auth="jwt")
def get_hook(call):
    app = _hooked_app(call)
    config = {"url": app.hook_url, "content_type": app.hook_content_type, "insecure_ssl": "0"}
    return config | ({"secret": "********"} if app.webhook_secret else {})


@rest("PATCH", "/app/hook/config", auth="jwt")
def update_hook(call):
    app = _hooked_app(call)
    app.hook_url = call.json.get("url", app.hook_url)
    app.webhook_secret = call.json.get("secret", app.webhook_secret)
    app.hook_content_type = call.json.get("content_type", "form")
    return get_hook(call)


@rest("GET", "/app/hook/deliveries", auth="jwt")
def list_deliveries(call):
    log = call.hub.webhooks.log_of(_hooked_app(call))
    if cursor := call.request.query.get("cursor"):
        if not cursor.removeprefix("v1_").isdecimal():
            raise ApiError(400, "Invalid cursor")
        log = [each for each in log if each.id < int(cursor.removeprefix("v1_"))]
    page = log[: call.per_page]
    more = {"Link": call.link("next", cursor=f"v1_{page[-1].id}")} if len(log) > len(page) else {}
    return json_response([shapes.delivery(each) for each in page], headers=more)


def _delivery(call, id):
    log = call.hub.webhooks.log_of(_hooked_app(call))
    return found(next((each for each in log if each.id == id), None))


@rest("GET", "/app/hook/deliveries/{id}", auth="jwt")
def get_delivery(call, id):
    delivery = _delivery(call, id)
    return shapes.delivery(delivery) | {
        "url": delivery.app.hook_url,
        "request": {"headers": delivery.headers, "payload": delivery.payload},
        "response": {"headers": None, "payload": None},
    }


@rest("POST", "/app/hook/deliveries/{id}/attempts", auth="jwt")
def redeliver(call, id):
    call.hub.webhooks.redeliver(_delivery(call, id))
    return {}, 202
