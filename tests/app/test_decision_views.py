from crewline.app.cli.decision_views import decision


def test_a_missing_login_is_not_called_a_limit():
    asked = {"number": 3, "agent": "coder", "group": "shop", "kind": "limit", "tool": ""}
    asked |= {"state": "open", "text": "`codex` is not logged in.", "options": ["Continue on pi"]}
    assert list(decision(asked, 80)) == [
        "3. coder in shop: on hold",
        "  `codex` is not logged in.",
        "  - Continue on pi",
    ]
