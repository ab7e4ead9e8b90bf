"""Filing an issue from one of the repository's forms, in the browser."""

from urllib.parse import parse_qs

import yaml

from .pages import FORMS, form_names, render, repository
from .routing import web
from .wire import ApiError, found, redirect


def _form(repo, name):
    found(name if name in form_names(repo) else None)
    return yaml.safe_load(repo.git.run("show", f"{repo.default_branch}:{FORMS}/{name}"))


def _section(field, values):
    text = ", ".join(filter(None, map(str.strip, values))).replace("\r\n", "\n")
    label = field["attributes"]["label"]
    if not text and field.get("validations", {}).get("required"):
        raise ApiError(422, f"{label} cannot be blank.")
    if text and (language := field["attributes"].get("render")):
        text = f"```{language}\n{text}\n```"
    return f"### {label}\n\n{text or '_No response_'}"


@web("GET", "/{owner}/{name}/issues/new")
def show_form(call, owner, name):
    """As on GitHub, the query fills in the title and the text fields, by their ids."""
    repo, given = repository(call, owner, name), call.request.query
    form = _form(repo, given.get("template"))
    return render(call, "form.html", repo=repo, form=form, given=given)


@web("POST", "/{owner}/{name}/issues/new")
def file_form(call, owner, name):
    repo, given = repository(call, owner, name), call.request.form
    form, values = _form(repo, given.get("template")), parse_qs(call.request.body.decode())
    fields = [field for field in form["body"] if field["type"] != "markdown"]
    issue = {
        "title": given.get("title", ""),
        "body": "\n\n".join(_section(field, values.get(field["id"], [])) for field in fields),
        "labels": form.get("labels", []),
    }
    return redirect(call.hub.call(call.user, "POST", f"{repo.path}/issues", issue)["html_url"], 303)
