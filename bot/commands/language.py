"""The whole language: the verbs of `verbs.py`, of each `*_verbs.py` beside it, and memory's."""

from importlib import import_module
from pkgutil import iter_modules

from crewline.bot import commands
from crewline.bot.commands.verbs import VERBS, grammar, grammar_in, verb_table

__all__ = ["VERBS", "grammar", "grammar_in", "verb_table"]

for _module in iter_modules(commands.__path__, f"{commands.__name__}."):
    if _module.name.endswith("_verbs"):
        import_module(_module.name)
import_module("crewline.bot.memory.verb")
