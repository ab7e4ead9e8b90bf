"""The broker of a hub's home."""

from crewline.app.home import Home
from crewline.runner.cluster.broker import Broker


def broker_of(home: Home, url: str) -> Broker:
    """Its keys lie with the home's others, so a restore brings no revoked runner back."""
    return Broker(home.broker_folder, url, home.hub_keys_file)
