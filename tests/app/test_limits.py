import hmac
import json
import re
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from werkzeug.exceptions import TooManyRequests

from crewline.app import config, config_yaml, logs
from crewline.app.lock import running
from crewline.app.mcp_token import new_operator_token
from crewline.app.portal.terminals import seats
from crewline.app.setup import page
from crewline.app.web import forms, gate, webhook
from crewline.bot import deep_markdown
from crewline.bot.commands import execution
from crewline.bot.settings import GitHubSettings
from crewline.runner import commands, instructions, profiles, room
from crewline.runner.limits.retention import KEPT_TASKS
from crewline.runner.mcp import guard
from crewline.runner.mcp.limits import RATE
from crewline.runner.memory import exchange
from crewline.runner.nesting import MAX_DEPTH
from crewline.runner.pool import folders
from crewline.runner.sandbox import wire
from crewline.runner.settings import Limits
from tests.standins.github import GitHubStandIn

PAGE = (Path(__file__).parents[2] / "docs/reference/limits.md").read_text()
TEXT = commands.MAX_TEXT_BYTES
FIGURES = {
    "URL and headers": [gate.MAX_HEAD_BYTES, 431],
    "Webhook": [webhook.MAX_BODY_BYTES, gate.MAX_WEBHOOK_BYTES_AT_ONCE, MAX_DEPTH, *gate.OPEN],
    "REST": [forms.MAX_BODY_BYTES, TEXT, MAX_DEPTH, *gate.SIGNED_IN],
    "Portal form": [forms.MAX_BODY_BYTES, TEXT],
    "Set-up form": [page.MAX_FORM_BYTES],
    "A plugin's route": [webhook.MAX_BODY_BYTES, *gate.OPEN],
    "Request with a wrong token, or none": [*gate.STRANGERS],
    "MCP": [guard.MAX_BODY_BYTES, TEXT, MAX_DEPTH, *RATE],
    "Terminal WebSocket": [gate.MAX_FRAME_BYTES, seats.MAX_VIEWERS, *gate.FRAMES],
    "Hook record": [
        folders.MAX_RECORD_BYTES,
        MAX_DEPTH,
        folders._RECORDS_AT_ONCE,
        folders.MAX_SPOOL_BYTES,
    ],
    "Comment": [
        execution.MAX_CALLS,
        deep_markdown._DEEPEST,
        GitHubSettings.model_fields["tasks_per_thread_hour"].default,
    ],
    "Request to the sandbox's proxy": [wire.MAX_HEAD_BYTES, wire.MAX_CONNECTIONS],
    "`config.yaml`": [config.MAX_CONFIG_BYTES, config_yaml.MAX_VALUES, MAX_DEPTH],
    "Instruction file": [instructions.MAX_FILE_BYTES, instructions.MAX_TOTAL_BYTES],
    "Memory import": [exchange._MAX_FILE_CHARACTERS],
    "Profile import": [profiles.MAX_FILES, profiles.MAX_BYTES],
}


def figures(text):
    shifts = {"": 0, " KiB": 10, " MiB": 20}
    found = re.findall(r"(\d[\d,]*)( [KM]iB)?", text)
    return [int(number.replace(",", "")) << shifts[unit] for number, unit in found]


def nested(depth):
    return '{"a":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


def test_the_page_states_the_figures_of_the_code():
    rows = re.findall(r"^\| (.+?) \|(.*)", PAGE.partition("## Inputs")[2], re.MULTILINE)[1:]
    assert {name: figures(rest) for name, rest in rows} == FIGURES
    defaults = re.findall(r"`limits\.(\w+)`(?:: | \()([\d,]+)", PAGE)
    assert len(defaults) == 7
    assert all([getattr(Limits(), name)] == figures(said) for name, said in defaults)
    assert f"The last {KEPT_TASKS} of" in PAGE
    assert f"Those {room.RESERVE_BYTES >> 20} MiB" in PAGE
    assert f"rotate at {logs.MAX_LOG_BYTES >> 20} MiB" in PAGE


def test_files_nest_no_deeper_than_stated(tmp_path):
    depths = (MAX_DEPTH + 1, 100_000, MAX_DEPTH)
    (tmp_path / "spool").write_text("".join(f"{nested(depth)}\n" for depth in depths))
    assert folders.read_records(tmp_path, "spool", 0)[0] == [json.loads(nested(MAX_DEPTH))]
    assert config_yaml.read_yaml(nested(MAX_DEPTH)).data
    with pytest.raises(config_yaml.YamlProblem, match="the limit is 64"):
        config_yaml.read_yaml(nested(MAX_DEPTH + 1))


def test_only_so_many_large_webhooks_are_held_at_once():
    bodies = gate.Bodies()
    with ExitStack() as held:
        for _ in range(4):
            held.enter_context(bodies.holding(webhook.MAX_BODY_BYTES))
        with pytest.raises(TooManyRequests):
            held.enter_context(bodies.holding(1))
    with bodies.holding(webhook.MAX_BODY_BYTES):
        pass


def test_the_service_refuses_what_is_too_deep_long_or_often(crewline, tmp_path):
    with GitHubStandIn(tmp_path / "github") as github:
        crewline.connect(github.populate())
        with crewline.detached(), crewline.client() as owner:
            secret = (crewline.home.keys / "webhook-secret").read_bytes()
            for depth in (MAX_DEPTH, MAX_DEPTH + 1, 150):
                body = nested(depth).encode()
                signature = "sha256=" + hmac.new(secret, body, "sha256").hexdigest()
                ways = {"/api/pause": {}, "/webhook": {"X-Hub-Signature-256": signature}}
                if depth > MAX_DEPTH:  # One that passes would load the whole SDK.
                    ways["/mcp"] = {"Authorization": f"Bearer {new_operator_token(crewline.home)}"}
                for path, headers in ways.items():
                    answer = owner.post(path, content=body, headers=headers)
                    is_refused = answer.status_code == 413 and "nested more" in answer.text
                    assert is_refused == (depth > MAX_DEPTH), (path, answer.text)
            long = {"X-Long": "x" * gate.MAX_HEAD_BYTES}
            assert owner.get("/api/groups", headers=long).status_code == 431

            with httpx.Client(base_url=running(crewline.home).url, trust_env=False) as stranger:
                answers = (stranger.get("/api/groups") for _ in range(gate.STRANGERS.burst * 8))
                refused = next(each for each in answers if each.status_code != 401)
            assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
            assert owner.get("/api/groups").status_code == 200
