import json
import stat
import tarfile

import pytest

from crewline.runner.cluster.broker_process import find_broker, stop_broker
from crewline.runner.cluster.credentials import read_invitation
from tests.support.cluster import free_url
from tests.support.deployment import Deployment
from tests.support.waiting import eventually


@pytest.fixture
def machines(tmp_path, github):
    with Deployment(tmp_path / "hub", github) as hub, Deployment(tmp_path / "gpu", github) as gpu:
        del hub.config["github"], gpu.config["github"]
        hub.config["cluster"] = {"url": free_url()}
        gpu.config["cluster"] = {"labels": ["cuda"]}
        yield hub, gpu
    stop_broker(hub.home.broker_folder)


def refusal(machine, *arguments, stdin=""):
    with pytest.raises(AssertionError) as failed:
        machine.run(*arguments, stdin=stdin)
    return str(failed.value)


def is_present(hub):
    token = {"Authorization": f"Bearer {hub.home.token()}"}
    _, machines = hub.request("GET", "/api/runners", headers=token)
    return machines[1]["present"] and machines[1]["capacity"]


async def test_a_machine_is_invited_joins_outlasts_a_restart_and_is_revoked(machines, tmp_path):
    hub, gpu = machines
    await hub.start()
    printed = hub.run("runner", "invite", "gpu")
    secret, line = read_invitation(printed).secret, printed.split()[-1]

    assert "is a hub" in refusal(hub, "runner", "join", stdin=printed)
    assert "not taken as one" in refusal(gpu, "runner", "join", line)
    assert "as `gpu`" in gpu.run("runner", "join", "--no-start", stdin=printed)
    assert stat.S_IMODE(gpu.home.runner_credential_file.stat().st_mode) == 0o600
    await gpu.start()
    await eventually(lambda: is_present(hub))
    assert hub.run("runner", "list").splitlines()[2].split()[::4] == ["gpu", "cuda"]

    broker = find_broker(hub.home.broker_folder)
    await hub.restart()
    await eventually(lambda: is_present(hub))
    assert find_broker(hub.home.broker_folder) == broker

    hub.run("backup", str(tmp_path / "backup.tar.gz"))
    with tarfile.open(tmp_path / "backup.tar.gz") as backup:
        assert secret.encode() in backup.extractfile("state/keys/hub.json").read()
        assert "state/broker" not in backup.getnames()

    hub.run("runner", "revoke", "gpu")
    await eventually(lambda: "has been revoked" in gpu.log)
    assert "has been revoked" in refusal(gpu, "doctor")
    hub.run("stop")
    assert find_broker(hub.home.broker_folder) is None

    audits = [machine.home.audit_file.read_text() for machine in machines]
    actions = {json.loads(record)["action"] for audit in audits for record in audit.splitlines()}
    assert actions >= {"runner invite", "runner join", "runner revoke"}
    assert not any(each in text for each in (secret, line) for text in (*audits, hub.log, gpu.log))
