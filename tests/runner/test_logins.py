"""What becomes of the file that a CLI's own login leaves."""

import base64
import json
from types import SimpleNamespace

import pytest

from crewline.app.config import load_config
from crewline.app.doctor import machine
from crewline.app.home import Home
from crewline.runner import shared_login
from crewline.runner.logins import Account
from crewline.runner.settings import IntegrationSettings

KEY = "a-key-for-the-provider"
ACCOUNT = {"type": "oauth", "access": "a", "refresh": "r", "expires": 1}


def logged_in(profile, kind, login, **settings):
    account = Account(kind, IntegrationSettings(**settings), kind, profile)
    made = profile / ".login/home" / account.kind.login_file
    made.parent.mkdir(parents=True, exist_ok=True)
    made.write_text(json.dumps(login))
    assert account.keep_login()
    assert not made.exists()
    return account


@pytest.mark.parametrize(
    ("kind", "sort", "variable"),
    [("opencode", "api", "GOOGLE_GENERATIVE_AI_API_KEY"), ("pi", "api_key", "GEMINI_API_KEY")],
)
async def test_api_keys_are_kept_out_of_the_file_that_agents_share(tmp_path, kind, sort, variable):
    key = {"type": sort, "key": KEY}
    account = logged_in(tmp_path, kind, {"google": key})
    assert account.logged_in()
    assert (account.shared_login(), await account.environment()) == (None, {variable: KEY})
    assert KEY in account.secrets()
    assert {file.stat().st_mode & 0o077 for file in tmp_path.rglob("*.json")} == {0}

    stay = {"anthropic": ACCOUNT, "unknown": key, "groq": {"type": sort, "key": "$VARIABLE"}}
    account = logged_in(tmp_path, kind, {"openai": key, **stay}, env={"OPENAI_API_KEY": "mine"})
    assert json.loads(account.shared_login().read_text()) == stay
    assert await account.environment() == {"OPENAI_API_KEY": "mine"}


def jwt(user, workspace="team", nonce=0):
    claims = {"sub": user, "https://api.openai.com/auth": {"chatgpt_account_id": workspace}}
    body = base64.urlsafe_b64encode(json.dumps(claims | {"jti": nonce}).encode()).decode()
    return f"head.{body.rstrip('=')}.signature"


def chatgpt(nonce=0, **changes):
    tokens = dict.fromkeys(("id_token", "access_token"), jwt("ada", nonce=nonce))
    tokens |= {"refresh_token": f"r{nonce}", "account_id": "team", **changes}
    return {"OPENAI_API_KEY": None, "tokens": tokens, "last_refresh": f"day {nonce}"}


def providers(**changes):
    openai = ACCOUNT | {"access": jwt("ada"), "accountId": "team"}
    mine = {"anthropic": ACCOUNT, "openai-codex": openai, "own": {"type": "api_key", "key": KEY}}
    return mine | {name: mine.get(name, {}) | entry for name, entry in changes.items()}


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(shared_login, "WRITING_SECONDS", 0)


@pytest.mark.parametrize(
    ("kind", "stored", "refreshed", "others"),
    [
        (
            *("codex", chatgpt(), chatgpt(1)),
            [
                chatgpt(2, access_token=jwt("eve")),
                chatgpt(2, id_token=jwt("ada", "another")),
                chatgpt(2, access_token="opaque"),
                chatgpt(2, account_id="another"),
                chatgpt(1) | {"OPENAI_API_KEY": KEY},
            ],
        ),
        (
            *(
                "pi",
                providers(anthropic={"access": "old", "refresh": "used", "scope": ""}),
                providers(),
            ),
            [
                providers(**{"openai-codex": {"access": jwt("eve")}}),
                providers(**{"openai-codex": {"accountId": "another"}}),
                providers(own={"key": "another"}),
                providers(anthropic={"type": "api_key", "key": KEY}),
                providers(anthropic={"env": {"ANTHROPIC_BASE_URL": "elsewhere"}}),
                providers(added=ACCOUNT),
            ],
        ),
    ],
    ids=["codex", "pi"],
)
def test_only_a_refresh_of_a_shared_login_is_kept(tmp_path, kind, stored, refreshed, others):
    login = logged_in(tmp_path, kind, stored).login
    assert not login.has_changed()
    login.file.write_text(json.dumps(refreshed))
    assert (login.has_changed(), login.accept_or_undo()) == (True, False)
    assert (login.has_changed(), login.accepted()) == (False, refreshed)

    for text in [*map(json.dumps, others), "", "{}", "[]", '{"tokens": ', "[" * 10**5]:
        login.file.write_text(text)
        assert login.accepted() == refreshed
        assert login.accept_or_undo(), text
        assert (login.present(), login.refused.read_text()) == (refreshed, text)

    # The user may change accounts.
    assert logged_in(tmp_path, kind, others[0]).login.present() == others[0]
    assert not (login.has_changed() or login.refused.exists())


def test_undoing_a_change_keeps_a_refresh_that_came_with_it(tmp_path):
    """The old refresh token is spent by then."""
    own = {"from_another_version": 1}  # Codex drops what it does not know.
    login = logged_in(tmp_path / "codex", "codex", chatgpt() | own).login
    login.file.write_text(json.dumps(chatgpt(1)))
    assert login.accept_or_undo()
    assert login.present() == login.accepted() == chatgpt(1) | own

    # OpenCode takes a half-written file for an empty one, and may learn the account's id late.
    stored = {"anthropic": ACCOUNT, "openai": ACCOUNT}
    login = logged_in(tmp_path / "opencode", "opencode", stored).login
    refreshed = {"openai": ACCOUNT | {"refresh": "new", "accountId": "team"}}
    login.file.write_text(json.dumps(refreshed))
    assert login.accept_or_undo()
    assert (login.present(), login.has_changed()) == (stored | refreshed, False)


def test_a_login_that_is_no_longer_a_file_is_put_back(tmp_path):
    login = logged_in(tmp_path, "codex", chatgpt()).login
    (elsewhere := tmp_path / "elsewhere").write_text("mine")
    for spoil in (lambda: None, login.file.mkdir, lambda: login.file.symlink_to(elsewhere)):
        login.file.unlink()
        spoil()
        assert login.accept_or_undo()
        assert (login.present(), elsewhere.read_text()) == (chatgpt(), "mine")


def test_a_refresh_that_is_half_written_is_waited_for(tmp_path, monkeypatch):
    login = logged_in(tmp_path, "codex", chatgpt()).login
    login.file.write_text("")
    finish = SimpleNamespace(sleep=lambda _: login.file.write_text(json.dumps(chatgpt(1))))
    monkeypatch.setattr(shared_login, "time", finish)
    assert (login.accept_or_undo(), login.accepted()) == (False, chatgpt(1))


def test_the_doctor_reports_a_login_that_was_put_back(tmp_path):
    home = Home(tmp_path).create()
    home.config_file.write_text("defaults: {integration: pi}\nintegrations: {pi: {command: [sh]}}")
    login = logged_in(home.places.profiles / "pi", "pi", providers()).login
    login.file.write_text("{}")
    login.accept_or_undo()
    [finding] = machine.logins(home, load_config(home))
    assert (finding.ok, finding.fix) == (False, "crewline auth pi")
    assert str(login.refused) in finding.detail
