"""The verbs on memory that take more than their command's fields: words, and files."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from crewline.app.cli.client import Json, execute
from crewline.app.cli.typed_input import read_text
from crewline.app.cli.verbs import AsJson, perform
from crewline.app.home import Home
from crewline.app.terminal import inert
from crewline.runner.errors import UserError
from crewline.runner.memory.commands import ExportMemory, ImportMemory, SearchMemory
from crewline.runner.memory.values import MAX_FILES
from crewline.runner.phrases import count

_Only = Annotated[str | None, typer.Option(help="Only this audience's.")]
_BATCH_BYTES = 4 * 1024 * 1024


def memory__search(
    words: Annotated[list[str] | None, typer.Argument(help="Or the starts of words.")] = None,
    audience: _Only = None,
    topic: Annotated[str | None, typer.Option(help="Only those filed under this.")] = None,
    limit: Annotated[int, typer.Option(help="At most 100.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Find accounts by words, or by a group's id or a task's number. No words lists the newest."""
    query = " ".join(words or ())
    perform(SearchMemory, as_json, query=query, audience=audience, topic=topic, limit=limit)


def memory__export(
    folder: Annotated[Path, typer.Argument(help="It is made if need be.")], audience: _Only = None
) -> None:
    """Write each account to a Markdown file that is named after its id."""
    home, after, written = Home.find(), "", 0
    while after is not None:
        page = execute(home, ExportMemory, audience=audience, after=after)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for file in page["files"]:
            (folder / file["name"]).touch(mode=0o600)
            (folder / file["name"]).write_text(file["text"], encoding="utf-8")
        after, written = page["next"], written + len(page["files"])
    print(inert(f"Wrote {count(written, 'account')} to {folder}."))


def memory__import(
    paths: Annotated[list[Path], typer.Argument(help="Markdown files, or folders of them.")],
    audience: Annotated[
        str | None, typer.Option(help="Where they go. By default, where each file says.")
    ] = None,
) -> None:
    """Take Markdown files in. One that was exported replaces its account, and others are notes."""
    files = [{"name": name, "text": read_text(None, file)} for name, file in _files(paths)]
    home, batches, totals = Home.find(), list(_batches(files)), Counter[str]()
    # A bad file in a late batch must not leave the import half done.
    for batch in batches[1:]:
        execute(home, ImportMemory, files=batch, audience=audience, rehearse=True)
    for batch in batches:
        totals.update(execute(home, ImportMemory, files=batch, audience=audience))
    print(", ".join(f"{number} {what}" for what, number in totals.items()) + ".")


def _files(paths: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """A note is known by its file's whole path, as many folders have a `README.md`."""
    found: list[Path] = []
    for path in paths:
        inside = [each for each in sorted(path.rglob("*.[mM][dD]")) if _is_shown(each, path)]
        if path.is_dir() and not inside:
            raise UserError(f"{path} holds no Markdown files.")
        found += inside or [path]
    for file in dict.fromkeys(each.resolve() for each in found):
        yield str(file), file


def _is_shown(file: Path, folder: Path) -> bool:
    """Hidden ones are an editor's deleted notes, or what macOS adds on copying."""
    return file.is_file() and not any(p.startswith(".") for p in file.relative_to(folder).parts)


def _batches(files: Sequence[Json]) -> Iterator[list[Json]]:
    batch: list[Json] = []
    size = 0
    for file in files:
        size += (own := len(json.dumps(file)))
        if batch and (size > _BATCH_BYTES or len(batch) == MAX_FILES):
            yield batch
            batch, size = [], own
        batch.append(file)
    yield batch
