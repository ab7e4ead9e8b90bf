import re
from pathlib import Path

import pytest

from crewline.app.config import MAX_CONFIG_BYTES, Config, ConfigError, load_config, parse_config
from crewline.app.config_edit import edit_config
from crewline.app.home import STARTER_CONFIG, Home

SAMPLE = """\
# Mine.
server:
  port: 8000  # behind the tunnel
integrations:
  claude-code:
    model: 4.10
    effort: off
    env: {DEBUG: 1, COLOUR: true}
github:
  app_id: 12
  operators:
    users:
      - 7
"""
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
MERGE_BOMB = "a0: &a0 {}\n" + "".join(
    f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 40)
)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def load(home, content):
    home.config_file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(home)


def overridden(text="", **variables):
    return parse_config(text, Path("config.yaml"), variables)


def test_text_stays_as_it_was_typed(home):
    config = load(home, SAMPLE)
    claude = config.integrations["claude-code"]
    assert (claude.model, claude.effort) == ("4.10", "off")
    assert claude.env == {"DEBUG": "1", "COLOUR": "true"}
    assert (config.server.port, config.github.operators.users) == (8000, [7])


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SAMPLE,
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.rstrip(),
        f"---\n{SAMPLE}...\n",
        SAMPLE + "  polling:\ndefaults:\nsandbox:\n",
    ],
    ids=["bom", "crlf", "no final newline", "markers", "empty sections"],
)
def test_a_file_as_people_save_it_reads_the_same(home, saved):
    assert load(home, saved) == load(home, SAMPLE)


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n", "github:\nserver:\n", STARTER_CONFIG])
def test_a_file_that_says_nothing_gives_the_defaults(home, text):
    assert load(home, text) == Config()


def test_the_starter_file_shows_the_real_defaults(home):
    uncommented = re.sub(r"(?m)^# (?=\s*\w+:( \S+)?$)", "", STARTER_CONFIG)
    config = load(home, uncommented)
    assert config.model_fields_set == {"server", "defaults"}
    assert config.model_dump() == Config().model_dump()


def test_a_choice_can_have_any_case(home):
    config = load(home, "sandbox: None\nroles: {r: {colour: Blue, model: Big}}\n")
    role = config.roles["r"]
    assert (config.sandbox, role.colour, role.model) == ("none", "blue", "Big")


def test_anchors_and_merges_work(home):
    config = load(home, "roles:\n  a: &a {model: m, effort: e}\n  b: {<<: *a, effort: f}\n")
    assert (config.roles["b"].model, config.roles["b"].effort) == ("m", "f")


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("server:\n  port: 1\n host: x\n", 3, "not valid YAML"),
        ("server:\n\tport: 1\n", 2, "tab"),
        ("server:\n  prot: 1\n", 2, "unknown setting `server.prot`. Did you mean `port`?"),
        ("# hi\nsandbx:\n", 2, "Did you mean `sandbox`?"),
        ("server:\nport: 1\n", 2, "Indent it under `server:`"),
        ("integrations:\n  x:\n    modle: y\n", 3, "Did you mean `model`?"),
        ("server:\n  port: 1\n  port: 2\n", 3, "`port` is set twice (first on line 2)"),
        ("server:\n  port: true\n", 2, "`server.port` should be a whole number"),
        ("server:\n  port: 70000\n", 2, "65535"),
        ("server:\n  public_url: example.com\n", 2, "should be a URL"),
        ("\nserver: 5\n", 2, "`server` should be a section"),
        ("sandbox: no\n", 1, "'bubblewrap' or 'none'"),
        ("\ngithub:\n  control_repository: a/b\n", 2, "`github.app_id` is required"),
        (SAMPLE + "      - octocat\n", 14, "should be a whole number"),
        ("integrations:\n  x:\n    command: claude\n", 3, "should be a list"),
        ("# hi\n- server\n", 2, "`name: value`"),
        ("sandbox:none\n", 1, "a space after each colon"),
        (b"\xef\xbb\xbf# a\n# caf\xe9\n", 2, "not valid UTF-8"),
        ("# a\n# \x1b[2J\n", 2, "U+001B"),
        ("sandbox:\xa0none\nserver:\n", 1, "no-break space"),
        ("```yaml\nsandbox: none\n```\n", 1, "remove the line"),
        ("a: 1\n---\nb: 2\n", 2, "another document"),
        ("sandbox: !!python/object/apply:os.getcwd []\n", 1, "tags are not supported"),
        ("server: &s\n  host: *s\n", 1, "contains it"),
        ("? [a]\n: b\n", 1, "plain text"),
        pytest.param("a: " + "[" * 5000, 1, "nested too deeply", id="deep"),
        pytest.param("#" * MAX_CONFIG_BYTES + "#", 1, "larger than 256 KiB", id="oversized"),
    ],
)
def test_a_bad_file_gets_its_line_and_cause(home, content, line, cause):
    with pytest.raises(ConfigError) as caught:
        load(home, content)
    assert str(caught.value).startswith(f"{home.config_file}:{line}: ")
    assert cause in str(caught.value)


@pytest.mark.parametrize("bomb", [BOMB, MERGE_BOMB], ids=["aliases", "merges"])
def test_an_alias_bomb_is_refused(home, bomb):
    with pytest.raises(ConfigError, match=r"config.yaml:\d+: aliases expand"):
        load(home, bomb)


def test_every_fault_is_listed_in_order_and_no_value_is_quoted(home):
    with pytest.raises(ConfigError) as caught:
        load(home, "server:\n  port: hunter2\nsandbox: hunter2\n")
    assert re.findall(r"yaml:(\d)", str(caught.value)) == ["2", "3"]
    assert "hunter2" not in str(caught.value)


def test_variables_override_the_file():
    config = overridden(
        SAMPLE,
        CREWLINE__SERVER__PORT="9",
        CREWLINE__SANDBOX="none",
        CREWLINE__GITHUB__OPERATORS__USERS="[1, 2]",
        CREWLINE__INTEGRATIONS__CLAUDE_CODE__ENV__My_Name="[a: b",
    )
    assert (config.server.port, config.sandbox) == (9, "none")
    assert (config.github.app_id, config.github.operators.users) == (12, [1, 2])
    assert config.integrations["claude-code"].env["My_Name"] == "[a: b"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("CREWLINE__SERVER__PORT", "whole number"),
        ("CREWLINE__SERVER__PROT", "Did you mean `port`?"),
        ("CREWLINE__SERVR__PORT", "Did you mean `server`?"),
    ],
)
def test_a_bad_variable_is_named(name, cause):
    with pytest.raises(ConfigError, match=f"^{name}: .*{re.escape(cause)}"):
        overridden(SAMPLE, **{name: "x"})


def set_port(data):
    data.setdefault("server", {})["port"] = 9000


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_edit_changes_only_its_own_line(home, newline):
    text = SAMPLE.replace("\n", newline)
    load(home, text)
    home.config_file.chmod(0o600)
    edit_config(home, set_port)
    assert home.config_file.read_bytes().decode() == text.replace("8000", "9000")
    assert home.config_file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "text",
    [STARTER_CONFIG, "---\n# one\n", "# one\nserver:\n  # two\ndefaults:  # three\n# four\n"],
    ids=["starter", "marker", "empty sections"],
)
def test_an_edit_keeps_comments_that_have_no_value_to_hold_on_to(home, text):
    load(home, text)
    edit_config(home, set_port)
    assert load_config(home).server.port == 9000
    assert re.findall("#.*", home.config_file.read_text()) == re.findall("#.*", text)


def test_an_edit_that_would_break_the_file_is_not_written(home):
    load(home, SAMPLE)
    with pytest.raises(ConfigError, match="whole number"):
        edit_config(home, lambda data: data["server"].update(port="many"))
    assert home.config_file.read_text() == SAMPLE
    assert list(home.root.iterdir()) == [home.config_file]


def test_an_edit_goes_through_a_link(home):
    real = home.root / "dotfiles.yaml"
    real.write_text(SAMPLE)
    home.config_file.symlink_to(real)
    edit_config(home, set_port)
    assert home.config_file.is_symlink()
    assert "9000" in real.read_text()
