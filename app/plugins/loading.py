"""From a plugin's name to its class."""

import importlib
import inspect
import threading
import time
from concurrent.futures import Future
from importlib.metadata import EntryPoint, entry_points

from crewline.bot.plugins import Plugin
from crewline.runner.errors import UserError
from crewline.runner.names import unknown

GROUP = "crewline.plugins"
IMPORT_SECONDS = 15.0

_imports: dict[str, tuple[float, Future[object]]] = {}


def installed() -> set[str]:
    return entry_points(group=GROUP).names


def load(name: str) -> type[Plugin]:
    """Blocks. Raises `UserError`, whatever the import does."""
    found = entry_points(group=GROUP, name=name)
    if not found:
        raise unknown("installed plugin", name, sorted(installed()))
    entry, *others = found
    if others:
        raise UserError(f"Both `{entry.value}` and `{others[0].value}` have this name. Remove one.")
    deadline, outcome = _imports.get(entry.value) or _begin(entry)
    try:
        error = outcome.exception(max(0, deadline - time.monotonic()))
    except TimeoutError:
        raise UserError(f"Importing `{entry.module}` took over {IMPORT_SECONDS:g} s.") from None
    if error:
        _imports.pop(entry.value, None)  # It may be mended before the next try.
        raise UserError(f"`{entry.value}` cannot be imported: {described(error)}") from error
    plugin = outcome.result()
    if not (isinstance(plugin, type) and issubclass(plugin, Plugin)):
        raise UserError(f"`{entry.value}` is not a subclass of `crewline.bot.plugins.Plugin`.")
    return plugin


def _begin(entry: EntryPoint) -> tuple[float, Future[object]]:
    outcome = Future[object]()

    def run() -> None:
        importlib.invalidate_caches()  # It may have been installed a moment ago.
        try:
            outcome.set_result(entry.load())
        except BaseException as error:
            outcome.set_exception(error)

    # A daemon, so that an import that never ends does not keep the process alive.
    threading.Thread(target=run, daemon=True).start()
    return _imports.setdefault(entry.value, (time.monotonic() + IMPORT_SECONDS, outcome))


def summary(plugin: type[Plugin]) -> str:
    return inspect.cleandoc(plugin.__doc__ or "").partition("\n")[0]


def described(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, UserError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")[:500]
