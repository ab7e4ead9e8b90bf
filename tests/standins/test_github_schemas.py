"""One tour of every route, held against GitHub's published OpenAPI and webhook schemas."""

import re

from jsonschema import Draft202012Validator

from tests.standins.github import published
from tests.standins.github.client import client
from tests.standins.github.routing import rest
from tests.standins.github.wire import Request


async def tour(github):
    """Use every route over HTTP, and return the responses."""
    responses = []
    github.webhooks.send_to(None)
    repo, root = github.repo, github.repo.path

    def caller(token):
        http = client(github, token)

        def call(method, route, **data):
            response = http.request(method, route, json=data or None)
            assert response.is_success or response.status_code == 302, (
                f"{method} {route}: {response.text}"
            )
            responses.append(response)
            return response.json() if response.content else None

        return call

    operator, writer = caller(github.operator.token), caller(github.writer.token)
    app, bot = caller(github.app_jwt()), caller(github.installation_token())

    github.add_team("acme/core", [github.writer])
    operator("GET", "/user")
    bot("GET", "/users/writer")
    bot("GET", f"/user/{github.writer.id}")
    bot("GET", "/orgs/acme/teams/core/memberships/writer")
    bot("GET", "/installation/repositories")
    bot("GET", root)
    bot("GET", f"{root}/collaborators/writer/permission")

    operator("POST", f"{root}/labels", name="crew", color="00ff00")
    operator("PATCH", f"{root}/labels/crew", description="Listen here")
    issue = f"{root}/issues/1"
    operator("POST", f"{root}/issues", title="It crashes", body="Often", labels=["crew"])
    operator("PATCH", issue, title="It crashes a lot", body="Always")
    operator("POST", f"{issue}/labels", labels=["bug"])
    operator("PUT", f"{issue}/labels", labels=["bug", "crew", "later"])
    operator("DELETE", f"{issue}/labels/later")
    comment = f"{root}/issues/comments/{bot('POST', f'{issue}/comments', body='Hello')['id']}"
    writer("PATCH", comment, body="Edited")

    await repo.commit({"widgets.py": "print(1)\nprint(2)\n", "logo.png": b"\0"}, branch="fix")
    pull = f"{root}/pulls/2"
    operator("POST", f"{root}/pulls", title="Fix", head="fix", base="main")
    head = await repo.commit({"README.md": None}, branch="fix")
    operator("PATCH", pull, body="Fixes #1")
    operator("POST", f"{root}/issues/2/comments", body="On the pull request")
    operator("POST", f"{root}/issues/2/labels", labels=["crew"])
    anchor = {"path": "widgets.py", "line": 2, "body": "Why?"}
    review = f"{pull}/reviews/{writer('POST', f'{pull}/reviews', comments=[anchor])['id']}"
    writer("POST", f"{review}/events", event="REQUEST_CHANGES", body="No")
    writer("PUT", review, body="Not yet")
    writer("DELETE", f"{pull}/reviews/{writer('POST', f'{pull}/reviews', body='Draft')['id']}")
    first = writer("POST", f"{pull}/comments", commit_id=head, **anchor)["id"]
    bot("POST", f"{pull}/comments/{first}/replies", body="Because")
    inline = f"{root}/pulls/comments/{first}"
    writer("PATCH", inline, body="Why, though?")

    start = bot("GET", f"{root}/git/ref/heads/main")["object"]["sha"]
    base_tree = bot("GET", f"{root}/git/commits/{start}")["tree"]["sha"]
    entry = {"path": "a/b.yml", "mode": "100644", "type": "blob", "content": "c: d"}
    tree = bot("POST", f"{root}/git/trees", base_tree=base_tree, tree=[entry])["sha"]
    made = bot("POST", f"{root}/git/commits", message="Add", tree=tree, parents=[start])["sha"]
    bot("POST", f"{root}/git/refs", ref="refs/heads/a/b", sha=start)
    bot("PATCH", f"{root}/git/refs/heads/a/b", sha=made)
    bot("PUT", f"{root}/contents/c.txt", message="Add", content="YQ==", branch="a/b")

    for subject in (issue, comment, inline):
        reaction = bot("POST", f"{subject}/reactions", content="eyes")
        bot("POST", f"{subject}/reactions", content="eyes")
        bot("GET", f"{subject}/reactions")
        bot("DELETE", f"{subject}/reactions/{reaction['id']}")
    for thread in (issue, f"{root}/issues/2"):
        operator("PUT", f"{thread}/lock")
        operator("DELETE", f"{thread}/lock")
        operator("PATCH", thread, state="closed")
        operator("PATCH", thread, state="open")
    for base, below in {
        root: "/issues /issues/comments /issues/events /labels /labels/crew /pulls /pulls/comments",
        issue: " /comments /labels /events",
        pull: " /files /reviews /comments",
        review: " /comments",
        comment: "",
        inline: "",
    }.items():
        for route in below.split(" "):
            bot("GET", base + route)
    for route in (comment, inline, f"{issue}/labels", f"{root}/labels/crew"):
        operator("DELETE", route)
    await repo.issues[1].delete()
    await tour_checks(repo.issues[2], bot, operator)
    fork = writer("POST", f"{root}/forks")
    writer("DELETE", f"/repos/{fork['full_name']}")

    other = github.install(github.add_repository("other/tools").owner)
    github.deselect(other, github.add_repository("other/more"))
    github.suspend(other)
    github.unsuspend(other)
    github.uninstall(other)
    await github.webhooks.settled()
    installation = f"/app/installations/{github.installation.id}"
    for route in ("/app", "/app/installations", installation, f"{root}/installation"):
        app("GET", route)
    app("POST", f"{installation}/access_tokens", repositories=["widgets"])
    app("GET", "/app/hook/config")
    app("PATCH", "/app/hook/config", content_type="json")
    delivery = f"/app/hook/deliveries/{app('GET', '/app/hook/deliveries')[0]['id']}"
    app("GET", delivery)
    app("POST", f"{delivery}/attempts")
    github.manifest_codes["code"] = github.app
    caller(None)("POST", "/app-manifests/code/conversions")
    operator("PATCH", root, name="gadgets", archived=True, private=False)
    bot("DELETE", "/installation/token")
    await github.webhooks.settled()
    return responses


async def tour_checks(pull, bot, operator):
    """From CI to the merge."""
    root, head = pull.repo.path, pull.pull.head_sha
    await pull.start_ci()
    job = await pull.finish_ci("failure", "It broke")
    operator("POST", f"{root}/statuses/{head}", state="failure", context="build")
    bot("POST", f"{root}/check-runs", name="Review", head_sha=head, status="in_progress")
    (own,) = pull.check_runs
    button = {"label": "Again", "description": "Once more", "identifier": "again"}
    output = {"title": "Clean", "summary": "Nothing found"}
    bot("PATCH", own.path, conclusion="success", output=output, actions=[button])
    for pressed in (None, "again", "all"):
        await own.rerun(pressed)
    for route in (f"commits/{head}/check-runs", f"commits/{head}/status", f"check-runs/{own.id}"):
        bot("GET", f"{root}/{route}")
    for route in (f"actions/jobs/{job.id}", f"actions/jobs/{job.id}/logs", "activity"):
        bot("GET", f"{root}/{route}")
    bot("GET", f"{root}/actions/runs")
    await pull.convert_to_draft()
    await pull.mark_ready()
    await pull.repo.force_push(
        {"moved.py": pull.repo.read("widgets.py") + "\n", "widgets.py": None}, branch="fix"
    )
    operator("PATCH", pull.pull_path, base="a/b")
    bot("GET", f"{pull.pull_path}/files")
    operator("PUT", f"{pull.pull_path}/merge", merge_method="squash")
    operator("DELETE", f"{root}/git/refs/heads/fix")
    for route in (pull.pull_path, f"{pull.path}/events"):
        bot("GET", route)


def complaints(document, schema, instance):
    """Each fault at its deepest place, since a fault in a `oneOf` otherwise says little."""
    found = set()
    validator = Draft202012Validator(schema | {"components": document["components"]})
    errors = list(validator.iter_errors(instance))
    while errors:
        error = errors.pop()
        errors += error.context
        if not error.context:
            found.add(f"{re.sub(r'[0-9]+', '', error.json_path)}: {error.message[:90]}")
    return found


def or_null(schema):
    """OpenAPI 3.0's `nullable`, which GitHub also sets beside `enum` and `allOf`."""
    return {"anyOf": [{"type": "null"}, schema]} if schema.get("nullable") is True else schema


def rest_description():
    document = published.load("openapi/generated/api.github.com.json", object_hook=or_null)
    # A slip in the description: an account is a user or an enterprise, not both.
    account = document["components"]["schemas"]["installation"]["properties"]["account"]["anyOf"][1]
    account["anyOf"] = account.pop("allOf")
    return document


def path_pattern(template):
    """The name of a git reference has slashes."""
    return re.sub(r"\{.*?\}", "[^/]+", re.sub(r"(/git/refs?/)\{ref\}", r"\1.+", template))


async def test_responses_match_the_openapi_description(github):
    document = rest_description()
    # Literal segments win over parameters: /issues/comments is not /issues/{number}.
    templates = sorted(document["paths"], key=lambda template: template.count("{"))
    patterns = {re.compile(path_pattern(each)): each for each in templates}
    faults, used = set(), set()

    for response in await tour(github):
        method, path = response.request.method, response.url.path.removeprefix("/api/v3")
        used.add(id(rest.match(Request(method, path))[0]))
        template = next(each for pattern, each in patterns.items() if pattern.fullmatch(path))
        answer = document["paths"][template][method.lower()]["responses"][str(response.status_code)]
        if "$ref" in answer:
            answer = document["components"]["responses"][answer["$ref"].rpartition("/")[2]]
        if response.content:
            schema = answer["content"]["application/json"]["schema"]
            found = complaints(document, schema, response.json())
            faults |= {f"{method} {template} {each}" for each in found}

    assert not faults, "\n".join(sorted(faults))
    assert [r.pattern.pattern for r in rest.routes if id(r) not in used] == ["/graphql"]


async def test_webhooks_match_their_schemas(github):
    document = published.load("openapi-webhooks/generated/api.github.com.json")
    await tour(github)
    faults = set()

    for delivery in github.webhooks.deliveries:
        name = "-".join(filter(None, [delivery.event, delivery.action])).replace("_", "-")
        body = document["webhooks"][name]["post"]["requestBody"]
        schema = body["content"]["application/json"]["schema"]
        found = complaints(document, schema, delivery.payload)
        faults |= {f"{name} {each}" for each in found}

    assert not faults, "\n".join(sorted(faults))
    always_sent = {"installation", "installation_repositories", "check_suite"}
    assert {each.event for each in github.webhooks.deliveries} == {*github.app.events, *always_sent}
