"""The verb that drives the services of `config.yaml`."""

from crewline.bot.commands.forms import ACTION
from crewline.bot.commands.order import Order, Parts
from crewline.bot.commands.verbs import verb
from crewline.bot.github import Thread
from crewline.runner.jobs.commands import (
    ListServices,
    ReadServiceLog,
    RestartService,
    StartService,
    StopService,
)
from crewline.runner.jobs.values import ServiceState

_LOG_LINES = 40
_STATES = {
    ServiceState.STARTING: "🟡 `{}` is still starting",
    ServiceState.RUNNING: "🟢 `{}` is running",
    ServiceState.UNHEALTHY: "🟠 `{}` fails its health check",
    ServiceState.RESTARTING: "🟠 `{}` has failed, and is being restarted",
    ServiceState.PAUSED: "⏸️ `{}` is paused, as all work is",
    ServiceState.STOPPED: "⚪ `{}` is stopped",
    ServiceState.FAILED: "🔴 `{}` could not be kept running",
}


async def _service_names(parts: Parts, _thread: Thread) -> list[str]:
    return [each.name for each in await parts.runner.execute(ListServices())]


@verb(
    "service <name> start|stop|restart|logs",
    "Drive a service of `config.yaml`, or show the end of its log.",
    example="service jupyter restart",
    names={"name": _service_names},
)
async def service(order: Order) -> str:
    name, action, runner = order.args["name"], order.args[ACTION], order.parts.runner
    if action == "logs":
        if not (log := await runner.execute(ReadServiceLog(name, _LOG_LINES))):
            return f"`{name}` has printed nothing."
        headline = f"The end of the log of `{name}`"
        return f"{headline}:\n\n{await order.confide(headline, log)}"
    commands = {
        "start": StartService(name),
        "stop": StopService(name),
        "restart": RestartService(name, order.record.key),
    }
    now = await runner.execute(commands[action])
    headline = _STATES[now.state].format(name)
    if now.reason is None:
        return f"{headline}."
    why = await order.confide(headline, now.reason)
    return f"{headline}:\n\n{why}\n\nFor its log, comment `/crew service {name} logs`."
