"""`crewline setup`."""

from crewline.app.home import Home


def setup() -> None:
    """Set Crewline up in this terminal, with no browser on this machine."""
    from crewline.app.setup.terminal import run

    run(Home.find())
