import json
import logging

from crewline.app import logs
from crewline.app.cli.logs import _log
from crewline.app.observe.records import files_of, in_words, parse
from crewline.runner import audit

KEY = 'first "line"\nsecond line'


def written(handler, message, name="crewline.x", **fields):
    record = {"name": name, "levelname": "INFO", "msg": message, "fields": fields}
    handler.emit(logging.makeLogRecord(record))


def test_a_secret_is_masked_before_it_is_escaped_or_cut(tmp_path):
    handler = logs.BoundedFile(tmp_path / "log", 1, is_held_open=False)
    handler.setFormatter(logs.JsonFormatter(lambda: [KEY]))
    written(handler, f"{KEY} \ud800 \x1b[2J")
    written(handler, "", audit.LOGGER, about={"text": "x" * 240 + KEY + "y" * 1000})
    text = (tmp_path / "log").read_text()
    logged, audited = map(parse, text.splitlines())
    assert "first" not in text
    assert in_words(logged).endswith("INFO x: [redacted] ? \\x1b[2J")
    assert len(audited["about"]["text"]) < 510
    assert (tmp_path / "log").stat().st_mode & 0o077 == 0


def test_the_log_is_bounded_and_a_reader_misses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "MAX_LOG_BYTES", 1000)
    path = tmp_path / "service.log"
    handler = logs.BoundedFile(path, 2, is_held_open=True)
    handler.setFormatter(logs.JsonFormatter(tuple))
    with path.open("a", buffering=1) as standard_error:
        following, seen = _log(path, 10, None, lambda record: record["message"]), []
        for number in range(100):
            written(handler, str(number), trace=f"comment:1:{number % 10}")
            seen += [*next(following), *next(following)]
        standard_error.write("last words\n")
    assert seen == [str(number) for number in range(100)]
    assert [each.suffix for each in files_of(path)] == [".2", ".1", ".log"]
    assert max(each.stat().st_size for each in files_of(path)) < 1200
    assert next(_log(path, 1, None, in_words)) == ["last words"]
    traced = next(_log(path, 2, "comment:1:9", json.dumps))
    assert [json.loads(line)["message"] for line in traced] == ["89", "99"]
