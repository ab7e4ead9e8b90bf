"""A running service with a standing group of programs that echo what they are sent."""

from contextlib import contextmanager

from tests.app.installation import Installation

SETTINGS = {
    "sandbox": "none",
    "defaults": {"integration": "echo"},
    "integrations": {
        "echo": {"kind": "plain", "command": ["cat"]},
        "absent": {"kind": "plain", "command": ["no-such-program"]},
    },
    "roles": {"builder": {"icon": "🔨", "colour": "blue", "short_name": "build"}},
    "groups": {
        "team": {
            "title": "The team",
            "agents": [
                {"id": "echo.otter", "name": "coder", "role": "builder"},
                {"id": "echo.heron", "name": "CI/CD person"},
            ],
        },
        "broken": {"agents": [{"id": "ghost", "integration": "absent"}]},
    },
}


@contextmanager
def running_team(folder, *, supervised=False, **more):
    installation = Installation(folder)
    installation.configure(**SETTINGS, **more)
    with installation.detached(supervised=supervised):
        yield installation
