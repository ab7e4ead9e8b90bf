import asyncio
import logging
import shutil
from contextlib import suppress

import pytest

from crewline.app.config import ConfigError, load_config
from crewline.app.config_edit import edit_config
from crewline.app.lock import running
from crewline.app.logs import WordsFormatter
from crewline.app.server import serve
from crewline.app.service import Service
from crewline.bot.intake import Intake
from crewline.runner.commands import GetGroup, OpenGroup
from crewline.runner.errors import UserError


@pytest.fixture
async def service(crewline):
    service = Service(crewline.home.create(), load_config(crewline.home))
    task = asyncio.create_task(service.run())
    await asyncio.wait_for(service.ready.wait(), 30)
    yield service
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task


async def test_a_reload_opens_the_bot_and_leaves_the_runner_alone(github, crewline, service):
    runner = service.runner
    assert service.bot is None
    crewline.connect(github)
    await service.reload()
    assert (await service.bot.github.identity()).slug == github.app.slug
    assert service.runner is runner


async def test_a_reload_applies_the_runners_settings(service):
    runner = service.runner
    await runner.execute(OpenGroup("kept", "Kept"))
    edit_config(service.home, lambda data: data.update(sandbox="none"))
    await service.reload()
    assert (service.runner, service.config.sandbox) == (runner, "none")
    assert (await service.runner.execute(GetGroup("kept"))).title == "Kept"


async def test_a_bad_reload_is_reported_and_the_service_goes_on(github, crewline, service):
    before = service.config
    service.home.config_file.write_text("nonsense: 1\n")
    with pytest.raises(ConfigError):
        await service.reload()
    assert service.config is before

    crewline.connect(github)
    shutil.rmtree(service.home.keys)
    with pytest.raises(UserError, match=r"app\.pem"):
        await service.reload()
    github.write_keys(service.home.keys)
    await service.reload()
    assert service.bot is not None


def test_a_crashed_background_task_ends_the_service(github, crewline, monkeypatch, caplog):
    async def crash(self):
        raise ZeroDivisionError

    monkeypatch.setattr(Intake, "run", crash)
    monkeypatch.setattr("crewline.app.server.start_logging", lambda file, secrets: None)
    crewline.connect(github, server={"port": 0})
    with pytest.raises(UserError, match=r"internal error \(ZeroDivisionError"):
        serve(crewline.home, lambda url: None)
    assert "raise ZeroDivisionError" in caplog.text
    assert running(crewline.home) is None


def test_the_log_holds_no_secret_and_no_escape():
    error = ValueError("refused ghs_secret")
    record = logging.makeLogRecord(
        {"name": "x", "msg": "title \x1b[2J", "exc_info": (ValueError, error, None)}
    )
    text = WordsFormatter(lambda: ["", "ghs_secret"]).format(record)
    assert text.endswith("title \\x1b[2J\nValueError: refused [redacted]")
