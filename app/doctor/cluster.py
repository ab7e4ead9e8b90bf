"""Checks of a hub's broker, and of a runner's way to its hub."""

from crewline.app.config import Config
from crewline.app.doctor.findings import Finding, failed, passed
from crewline.app.home import Home
from crewline.app.lock import running
from crewline.runner.errors import Unreachable, UserError


async def check_cluster(home: Home, config: Config) -> list[Finding]:
    has_joined = home.runner_credential_file.exists()
    if has_joined and config.cluster.url:
        detail = "This home has joined a hub, and `cluster.url` would make it one."
        return [failed("Cluster", detail, f"Remove `cluster.url` from {home.config_file}.")]
    if has_joined:
        return [await _hub(home)]
    return [_broker(home, config.cluster.url)] if config.cluster.url else []


async def _hub(home: Home) -> Finding:
    from crewline.runner.cluster.credentials import load_credential
    from crewline.runner.cluster.dialling import check_dialling

    try:
        credential = load_credential(home.runner_credential_file)
        assert credential
        await check_dialling(credential)
    except Unreachable as error:
        return failed("Hub", str(error), "Run `crewline doctor` on the hub.")
    except UserError as error:
        return failed("Hub", str(error), "crewline runner join")
    return passed("Hub", f"{credential.url} accepts this machine as `{credential.name}`.")


def _broker(home: Home, url: str) -> Finding:
    from crewline.runner.cluster import broker_process
    from crewline.runner.cluster.broker_config import Address

    address, folder = Address.of(url), home.broker_folder
    reach = " Only this machine can reach that." if address.local.host == address.listen else ""
    found = broker_process.find_broker(folder)
    if found and broker_process.listens_at(folder) == f"{address.listen}:{address.port}":
        return passed("Broker", f"Runs as pid {found.pid}, for runners to dial {url}.{reach}")
    if running(home):
        return failed("Broker", f"None runs for {url}.", "crewline stop && crewline start --detach")
    try:
        broker_process.require_port(address.listen, address.port)
    except UserError as error:
        return failed("Broker", str(error), "Correct that, and run `crewline doctor` again.")
    return passed("Broker", f"Starts with Crewline, for runners to dial {url}.{reach}")
