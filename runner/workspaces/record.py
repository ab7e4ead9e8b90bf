"""What the service knows of a workspace. It lies beside the folder, out of an agent's reach."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from crewline.runner.files import replace_file


@dataclass
class Record:
    untrusted: bool = False
    """It has held an outsider's code, which may have left anything behind."""
    privileged: bool = False
    """It has had copied files or the shared cache."""
    export: str | None = None
    """The commit that it is an export of."""
    made_at: float = 0
    """A run that started earlier has another folder mounted in its place."""
    cache: str | None = None
    copied: dict[str, str] = field(default_factory=dict)
    """The digest of each file that was copied in, by path."""
    has_submodules: bool = False
    """They were brought to the commit that the work tree was last put at."""
    set_up_by: str | None = None
    """The command that has readied it at that commit."""
    failure_told: str | None = None
    """The command whose failure a task has ended with."""
    checkpoint: str | None = None
    """The one that it was made from, when its group came from another machine."""


_RECORD = TypeAdapter(Record)


def load(workspace: Path) -> Record:
    try:
        return _RECORD.validate_json(_file(workspace).read_bytes())
    except FileNotFoundError:
        return Record()


def save(workspace: Path, record: Record) -> None:
    """A workspace that has nothing to note costs no write."""
    if record == Record():
        _file(workspace).unlink(missing_ok=True)
    elif record != load(workspace):
        replace_file(_file(workspace), _RECORD.dump_json(record))


def _file(workspace: Path) -> Path:
    return workspace.with_name(f".{workspace.name}.json")
