import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from crewline.app.config import ConfigError, load_config, parse_config
from crewline.app.config_schema import renew_schema, schema_text
from crewline.app.home import STARTER_CONFIG, Home
from tests.app.test_config import SAMPLE
from tests.app.test_config_patch import FILE
from tests.reference.pages import DOCS, SCHEMA

GROUP = "groups:\n  g:\n    agents:\n      - id: a\n"
CODEX = "integrations:\n  codex:\n"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    home = Home(tmp_path / "user/project/.crewline").create()
    files = {"fine.md": "Hi", "big.md": "x" * 65537} | {f"{n}.md": "x" * 65536 for n in range(5)}
    for name, text in files.items():
        (home.root / name).write_text(text)
    (home.root / "link.md").symlink_to("fine.md")
    return home


def load(home, text):
    home.config_file.write_text(text)
    return load_config(home)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (GROUP + "        role: codr\nroles:\n  coder:\n", 5, "`codr`. Did you mean `coder`?"),
        ("defaults:\n  role: x\n", 2, "Define it under `roles`"),
        (GROUP + "        integration: claude\n", 5, "Did you mean `claude-code`?"),
        ("roles:\n  r:\n    integration: codx\n", 3, "Did you mean `codex`?"),
        ("integrations:\n  fast:\n    model: m\n", 2, "needs a `kind`"),
        ("integrations:\n  cat:\n    kind: plain\n", 2, "needs a `command`"),
        (GROUP + "        integration: plain\n", 5, "integrations.plain.command"),
        (GROUP + "  h:\n    agents:\n      - id: a\n", 7, "taken in the group `g` (line 4)"),
        (GROUP + "      - id: b\n        name: A\n", 6, "`A` already names `a`"),
        (GROUP + "        name: N\n      - {id: b, name: n}\n", 6, "already names `a`"),
        (GROUP + '        name: "a\\nb"\n', 5, "one line"),
        (GROUP + "      - id: operator\n", 5, "your own messages"),
        (GROUP + f"    folder: {'x' * 300}\n", 5, "cannot be a folder"),
        (CODEX + '    command: [codex, "a\\0"]\n', 3, "NUL"),
        (CODEX + '    profile: "a\\0"\n', 3, "NUL"),
        (GROUP + "      - id: Bob\n", 5, "lower-case"),
        ("groups:\n  My Team:\n", 2, "`groups.My Team` is not a valid id"),
        (CODEX + "    env:\n      MY-KEY: x\n", 4, "`MY-KEY`"),
        (CODEX + "    env: {A: [hunter2]}\n", 3, "text, or `{command: [...]}`"),
        (CODEX + "    pass_env: [KEY=hunter2]\n", 3, "Values go under `env`"),
        (CODEX + "    folder: a/../..\n", 3, "leaves the workspace"),
        (CODEX + "    folder: /etc\n", 3, "leaves the workspace"),
        (GROUP + "    folder: '~'\n", 5, "your home folder"),
        (GROUP + "    folder: ../../..\n", 5, "your home folder"),
        (GROUP + "    folder: .\n", 5, "Crewline's own settings"),
        (GROUP + "    folder: state/keys\n", 5, "private state"),
        ("instructions:\n  - fine.md\n  - fien.md\n", 3, "Did you mean `fine.md`?"),
        (GROUP + "        instructions: [../x.md]\n", 5, "without `..`"),
        (GROUP + "    instructions: [link.md]\n", 5, "symbolic link"),
        ("roles:\n  r:\n    instructions: [big.md]\n", 3, "64 KiB"),
        ("instructions: [0.md, 1.md]\n" + GROUP + "    instructions: [2.md, 3.md, 4.md]", 5, "256"),
    ],
)
def test_a_fault_gets_its_line_and_cause(home, text, line, cause):
    with pytest.raises(ConfigError) as caught:
        load(home, text)
    [fault] = str(caught.value).splitlines()
    assert fault.startswith(f"{home.config_file}:{line}: ")
    assert cause in fault
    assert "hunter2" not in fault


def test_what_is_sound_is_taken_as_typed(home):
    config = load(
        home,
        GROUP + "        integration: pi\n        instructions:\n    folder: ..\n"
        "integrations:\n  plain:\n    command: [sleep, 1.50, yes, null, ~]\n"
        "    env: {A: 010, B: False, C: null, D: , E: {command: [echo, 1]}}\n"
        'roles: {r: {icon: "\\ud83e\\udda6"}}\n',
    )
    plain = config.integrations["plain"]
    assert plain.command == ["sleep", "1.50", "yes", "null", "~"]
    assert [plain.env[name] for name in "ABCD"] == ["010", "False", "null", ""]
    assert plain.env["E"].command == ["echo", "1"]
    assert config.roles["r"].icon == "🦦"


@pytest.mark.parametrize("text", [SAMPLE, FILE, STARTER_CONFIG, "server:\nsandbox:\ngithub:\n"])
def test_the_schema_accepts_what_the_loader_does(text):
    jsonschema.validate(yaml.safe_load(text), json.loads(schema_text()))


@pytest.mark.parametrize("text", ["sandbx: none", "groups: {Big: {}}", "roles: {r: {colour: x}}"])
def test_the_schema_finds_mistakes(text):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(text), json.loads(schema_text()))


def test_a_new_home_points_at_a_schema_that_is_kept_current(home):
    named = re.search(r"(?m)^# yaml-language-server: \$schema=(.*)", home.config_file.read_text())[
        1
    ]
    assert (home.root / Path(named)).read_text() == schema_text()
    home.schema_file.write_text("{}")
    renew_schema(home)
    assert home.schema_file.read_text() == schema_text()


def test_the_published_schema_is_current_and_describes_every_setting(crewline):
    published = SCHEMA.read_text()
    assert published == crewline.run("schema"), "Run `make reference`."
    schema = json.loads(published)
    for section in (schema, *schema["$defs"].values()):
        assert [key for key, one in section["properties"].items() if "description" not in one] == []


def test_the_example_of_a_group_is_valid():
    page = DOCS / "configuration.md"
    example = re.search(r"^```yaml\n(.*?)```", page.read_text(), re.DOTALL | re.MULTILINE)[1]
    assert len(parse_config(example, page, {}).groups["shop"].agents) == 3
