"""Every route of the portal's, until its HTML has arrived. The `portal` group times the browser."""

import re
from functools import partial
from importlib import import_module

from quart import Quart

from crewline.app import sign_in
from crewline.app.portal.pages import SCRIPT_HEADER
from crewline.app.portal.site import FEATURES
from crewline.app.web.root import root_of

from .operations import CASES
from .scene import TEAM, THREAD, Refused, checked

NOT_TIMED = {
    "/live": "A WebSocket. The `portal` group times its events.",
    "/terminals/<agent>/ws": "A WebSocket. The `terminals` group times it.",
    "/ttyd/<version>/<part>": "A file that the browser keeps. It is in the `terminals` group.",
    "/team/logins/<integration>": "It starts a CLI's login, which waits for a person.",
}
_FIELD = re.compile(r"<(?:[^>]*:)?(\w+)>")
_OWN = {
    "/groups/<group>/settings/<agent>": {"group": TEAM, "agent": "mate"},
    "/groups/<group>/changes": {"group": THREAD},
    "/groups/<group>/terminals": {"group": THREAD},
    "/groups/<group>": {"group": THREAD},
    "/do/<command>": {"command": "MarkRead"},
    "/tasks/<task>/<which>": {"which": "transcript"},
}
_QUERIES = {"/transcripts/<agent>/entries": "?after=0"}


def routes():
    """The methods of each."""
    app = Quart(__name__, static_folder=None)
    for feature in FEATURES:
        app.register_blueprint(import_module(f"crewline.app.portal.{feature}").routes)
    return {_FIELD.sub(r"<\1>", rule.rule): rule.methods for rule in app.url_map.iter_rules()}


async def entries(scene):
    scene.http.get(sign_in.new_link(scene.service.home, "", "/health"), follow_redirects=True)
    for route, methods in routes().items():
        if route not in NOT_TIMED:
            yield route, partial(_cost, scene, route, "GET" in methods)
    scene.http.cookies.clear()


async def _cost(scene, route, reads):
    values = scene.known | _OWN.get(route, {})
    if route == "/tasks/<task>/files/<name>":
        values |= CASES["subtask file"](scene) | {"task": values["subtask"]}
    if lacking := set(_FIELD.findall(route)) - values.keys():
        raise Refused(f"It needs a case that gives `{lacking.pop()}`.")
    path = _FIELD.sub(lambda field: str(values[field[1]]), route) + _QUERIES.get(route, "")
    path = root_of(scene.service.home.token()) + path
    if reads:
        ask = partial(scene.http.get, path, headers={"Accept": "text/html"})
    else:
        headers = {SCRIPT_HEADER: "1", "Origin": scene.service.url}
        ask = partial(scene.http.post, path, data={"group": TEAM}, headers=headers)
    # The rail is on every page, and so is no page's own job.
    return await scene.cost(lambda: _content(checked(ask()).text), reads=reads)


def _content(html):
    return html.partition("<main")[2] or html
