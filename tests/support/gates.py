from crewline.runner.network.guard import Guard
from crewline.runner.network.visitors import Visitor
from crewline.runner.settings import RunnerSettings


def gate_for(*allowed):
    """One that passes what `network.allow` would, and has nobody to ask."""
    settings = RunnerSettings(network={"allow": list(allowed), "others": "refuse"})
    return Guard(lambda: settings).gate(Visitor("shell"))
