"""How the contract suite drives each CLI. Every module here defines one `RECIPE`."""

import importlib
import json
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto


class Feature(Enum):
    """What a CLI may lack. The suite then checks that it does."""

    EFFORT = auto()
    MID_TURN_MESSAGES = auto()
    DIALOGS = auto()
    TOKENS_OF_INTERRUPTED_CALLS = auto()
    NEW_INSTRUCTIONS_ON_RESUME = auto()
    PRICE = auto()
    RESET_TIME = auto()
    FORMS = auto()


@dataclass(frozen=True)
class Recipe:
    kind: str
    settings: Callable
    """`(url, profile)`: the integration's settings that lead to the scripted model at `url`.

    It may write files into the folder `profile`, which is laid out like an agent's home.
    """
    hostile_files: Callable
    """`(trap, words)`: the text of each file, by path, through which a checkout could take over.

    `trap` is a shell command that must never run, and the model must never see `words`.
    """
    model: str
    effort_of: Callable
    """`(body)`: the effort that a request to the model asks for, or None."""
    add_server: Callable
    """`(profile, program, arguments)`: gives the user an MCP server of their own, named `shop`."""
    usage_limit: Callable = lambda reset: {"status": 402, "message": "You have no quota left"}
    """`(reset)`: the arguments of the model's `fail` with which its provider tells of a limit."""
    lacks: frozenset[Feature] = frozenset()
    approve_keys: tuple[str, ...] = ("Enter",)
    """What a person presses to allow a command."""

    def has(self, feature):
        return feature not in self.lacks


def write_json(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(content))


def all_recipes():
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return [importlib.import_module(f"{__name__}.{name}").RECIPE for name in names]
