"""Plain pages on which a person reads, comments, reacts and ticks boxes, as any of the users."""

from http.cookies import SimpleCookie
from pathlib import Path
from urllib.parse import urlsplit

from jinja2 import Environment, FileSystemLoader

from . import markup, shapes
from .access import Caller
from .clock import iso
from .model import Review
from .routing import Call, web
from .wire import ApiError, Response, found, redirect

EMOJI = dict(zip(shapes.REACTIONS, ["👍", "👎", "😄", "😕", "❤️", "🎉", "🚀", "👀"], strict=True))
OWN_HOSTS = ("127.0.0.1", "localhost", "github.localhost")
COOKIE = "standin_user"
FORMS = ".github/ISSUE_TEMPLATE"
TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True
)
TEMPLATES.filters.update(markdown=markup.render, iso=iso)


def answer(hub, request, route, arguments):
    cookie = SimpleCookie(request.headers.get("cookie", "")).get(COOKIE)
    user = hub.users.get(cookie.value.lower(), hub.operator) if cookie else hub.operator
    call = Call(hub, request, Caller(user))
    try:
        # These forms need no password, so no other site may submit them. A manifest, though, is
        # meant to come from another site.
        foreign = request.headers.get("origin", request.base) != request.base
        if urlsplit(request.base).hostname not in OWN_HOSTS:
            return Response(403)
        if foreign and not (request.path.endswith("/apps/new") and "name" not in request.form):
            raise ApiError(403, "This form came from another site.")
        return route.handler(call, **arguments)
    except ApiError as error:
        return render(call, "error.html", status=error.status, error=error)


def render(call, template, *, status=200, **values):
    people = [user for user in call.hub.users.values() if user.type == "User"]
    page = TEMPLATES.get_template(template).render(me=call.user, people=people, **values)
    return Response(status, page.encode(), {"Content-Type": "text/html; charset=utf-8"})


def repository(call, owner, name):
    repo = found(call.hub.find_repository(f"{owner}/{name}"))
    return found(repo if call.caller.sees(repo) else None)


def form_names(repo):
    if repo.default_branch not in repo.git.branches():
        return []
    paths = repo.git.run("ls-tree", "--name-only", repo.default_branch, f"{FORMS}/").splitlines()
    return [Path(path).name for path in paths if path.endswith(".yml")]


@web("GET", "/favicon.ico")
def no_icon(call):
    return Response(204)


@web("GET", "/")
def index(call):
    repos = [repo for repo in call.hub.repositories.values() if call.caller.sees(repo)]
    return render(call, "index.html", repos=repos, form_names=form_names)


@web("POST", "/session")
def switch_user(call):
    user = found(call.hub.users.get(call.request.form.get("login", "").lower()))
    response = redirect(call.request.headers.get("referer", "/"), 303)
    response.headers["Set-Cookie"] = f"{COOKIE}={user.login}; Path=/; SameSite=Lax"
    return response


@web("GET", "/{owner}/{name}/issues")
def list_issues(call, owner, name):
    repos = [repository(call, owner, name)]
    return render(call, "index.html", repos=repos, form_names=form_names)


@web("POST", "/{owner}/{name}/issues")
def open_issue(call, owner, name):
    path = f"{repository(call, owner, name).path}/issues"
    return redirect(call.hub.call(call.user, "POST", path, call.request.form)["html_url"], 303)


@web("GET", "/{owner}/{name}/issues/{number}")
@web("GET", "/{owner}/{name}/pull/{number}")
def show_issue(call, owner, name, number):
    call.repo = repository(call, owner, name)
    issue = call.issue(number)
    reviews = [review for review in issue.reviews if review.submitted_at]
    inline = [comment for review in reviews for comment in review.comments]
    remarks = [*issue.comments, *inline, *(review for review in reviews if review.body)]
    texts = [issue, *sorted(remarks, key=_place)]
    return render(call, "issue.html", issue=issue, texts=texts, emoji=EMOJI)


def _place(text):
    """A reply stands under its thread's first comment."""
    return (getattr(text, "in_reply_to", None) or text).id, text.id


@web("POST", "/texts/{id}/comment")
def comment(call, id):
    path = f"{found(call.hub.texts.get(id)).issue.path}/comments"
    return redirect(call.hub.call(call.user, "POST", path, call.request.form)["html_url"], 303)


@web("POST", "/texts/{id}/react")
def toggle_reaction(call, id):
    text, content = found(call.hub.texts.get(id)), call.request.form.get("content")
    mine = [each for each in text.reactions if (each.user, each.content) == (call.user, content)]
    if mine:
        call.hub.call(call.user, "DELETE", f"{text.path}/reactions/{mine[0].id}")
    else:
        call.hub.call(call.user, "POST", f"{text.path}/reactions", {"content": content})
    return redirect(text.html_url, 303)


@web("POST", "/texts/{id}/tick")
def toggle_box(call, id):
    text = found(call.hub.texts.get(id))
    body = found(markup.toggle(text.body, call.request.form.get("line")))
    method = "PUT" if isinstance(text, Review) else "PATCH"
    call.hub.call(call.user, method, text.path, {"body": body})
    return redirect(text.html_url, 303)
