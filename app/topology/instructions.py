"""Reading and writing instruction files: those in `instructions/`, and those that are in use."""

import hashlib
import re
import stat
from pathlib import Path

from crewline.app.config import Config
from crewline.app.config_checks import file_faults, instruction_files
from crewline.app.home import Home
from crewline.app.topology import commands as c
from crewline.runner.errors import NotFound, TooLarge, UserError
from crewline.runner.files import replace_file
from crewline.runner.instructions import MAX_FILE_BYTES, read_instruction
from crewline.runner.messages.envelope import check_text

FOLDER = "instructions"
_NAME = re.compile(r"(\w[\w. -]{0,59}/){0,4}\w[\w. -]{0,59}")


def answer(command: c.InstructionCommand, config: Config, home: Home) -> object:
    users = _users(config)
    if isinstance(command, c.ListInstructions):
        found = (file for file in home.root.glob(f"{FOLDER}/**/*.md") if file.is_file())
        names = {str(file.relative_to(home.root)) for file in found}
        names = {name for name in names if _NAME.fullmatch(name)}.union(users)
        return tuple(c.InstructionFile(name, users.get(name, ())) for name in sorted(names))
    name = command.name if command.name in users else _in_folder(command.name)
    file, used_by = _unlinked(home, name), users.get(name, ())
    if isinstance(command, c.WriteInstructions):
        _write(command, file, config, home)
    elif not file.is_file():
        raise NotFound(f"There is no instruction file `{name}`.")
    if isinstance(command, c.RemoveInstructions):
        if used_by:
            raise UserError(f"`{name}` is given to {', '.join(used_by)}. Change that first.")
        file.unlink()
        return None
    version = _version(file)
    return c.Instructions(name, used_by, read_instruction(home.places, name), version)


def _users(config: Config) -> dict[str, tuple[str, ...]]:
    users: dict[str, tuple[str, ...]] = {}
    for at, name in instruction_files(config):
        match at:
            case ("groups", str(group), "agents", int(index), _, _):
                user = f"the agent {config.groups[group].agents[index].id}"
            case (str(section), owner, _, _):
                user = f"the {section.removesuffix('s')} {owner}"
            case _:
                user = "every agent"
        users[name] = (*users.get(name, ()), user)
    return users


def _in_folder(typed: str) -> str:
    stem = typed.strip().removeprefix(f"{FOLDER}/").removesuffix(".md")
    if not _NAME.fullmatch(name := f"{FOLDER}/{stem}.md"):
        raise UserError(
            "A `name` is short, and made of letters, digits, `-` and `_`: say, `style`."
        )
    return name


def _unlinked(home: Home, name: str) -> Path:
    file = home.root.resolve() / name
    if file.resolve() != file:
        raise UserError(f"`{name}` is, or lies behind, a symbolic link.")
    return file


def _version(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()[:16] if file.is_file() else c.NEW


def _write(command: c.WriteInstructions, file: Path, config: Config, home: Home) -> None:
    check_text(command.text)
    text = command.text.replace("\r\n", "\n").replace("\0", "").rstrip() + "\n"
    if len(text.encode()) > MAX_FILE_BYTES:
        raise TooLarge(f"An instruction file holds at most {MAX_FILE_BYTES // 1024} KiB.")
    if command.version not in (None, _version(file)):
        if command.version == c.NEW:
            raise UserError("There is a file with that `name` already.")
        raise UserError("The file has changed since it was read, so nothing was saved.")
    before = file.read_bytes() if file.is_file() else None
    mode = 0o644 if before is None else stat.S_IMODE(file.stat().st_mode)
    known = file_faults(config, home)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        replace_file(file, text, mode)
    except OSError as error:
        raise UserError(f"{file} cannot be written: {error.strerror}.") from None
    # With an agent's other files it may be too long, and then the service would not start again.
    if before is not None and (faults := set(file_faults(config, home)).difference(known)):
        replace_file(file, before, mode)
        raise UserError(faults.pop().cause)
