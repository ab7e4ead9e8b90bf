"""Answering `ListThreads`, from memory."""

from crewline.app.threads.commands import ListThreads, ThreadLink
from crewline.bot.commands.order import Parts
from crewline.bot.overview.links import to_thread


def list_threads(command: ListThreads, parts: Parts) -> tuple[ThreadLink, ...]:
    return tuple(
        ThreadLink(
            binding.group,
            f"{repository.full_name}#{thread.number}",
            binding.title.removeprefix(f"{repository.full_name}#{thread.number} "),
            url,
            binding.is_pull,
            binding.is_open,
        )
        for thread, binding in parts.threads.all()
        if command.group in (None, binding.group)
        and (repository := parts.repositories.get(thread.repository))
        and (url := to_thread(parts, thread))
    )
