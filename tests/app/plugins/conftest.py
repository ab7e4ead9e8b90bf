import sys
from itertools import count

import pytest

from crewline.app.plugins import guard
from crewline.app.plugins.commands import ListPlugins
from crewline.bot.plugins import Plugin
from tests.bot.conftest import unstarted_crew  # noqa: F401
from tests.support.plugins import install

_NUMBERS = count()


@pytest.fixture
def provide(tmp_path, monkeypatch):
    """Installs a plugin from its source, its class or its `setup`."""
    (site := tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setattr(guard, "FIRST_PAUSE", 0.01)

    def provide(name, plugin):
        module = f"plugin_{next(_NUMBERS)}"
        install(site, name, f"{module}:It", plugin if isinstance(plugin, str) else "")
        if not isinstance(plugin, str):
            if not isinstance(plugin, type):
                plugin = type("It", (Plugin,), {"setup": staticmethod(plugin)})
            monkeypatch.setitem(sys.modules, module, type(sys)(module))
            sys.modules[module].It = plugin

    return provide


async def states(host):
    return {each.name: each for each in await host.execute(ListPlugins())}


async def faults(host, name):
    return {fault.part: fault.cause for fault in (await states(host))[name].faults}
