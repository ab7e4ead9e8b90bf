"""What becomes of the file that a CLI's own login leaves."""

import json

import pytest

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


def test_a_provider_that_an_agent_adds_to_the_login_does_not_count(tmp_path):
    account = logged_in(tmp_path, "pi", {"anthropic": ACCOUNT})
    both = {"anthropic": ACCOUNT, "github-copilot": ACCOUNT}
    account.shared_login().write_text(json.dumps(both))
    assert account.login_names() == ("anthropic",)
    assert logged_in(tmp_path, "pi", both).login_names() == tuple(both)
