"""`crewline setup`."""

from crewline.app.home import Home


def setup() -> None:
    """Set up in this terminal, where no browser can reach the service."""
    from crewline.app.setup.terminal import run

    run(Home.find())
