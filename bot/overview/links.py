"""Where on GitHub a thread or a decision is."""

from crewline.bot.commands.order import Parts
from crewline.bot.github import Thread


def to_thread(parts: Parts, thread: Thread) -> str | None:
    if (repository := parts.repositories.get(thread.repository)) is None:
        return None
    return f"{parts.settings.url}/{repository.full_name}/issues/{thread.number}"


async def to_decisions(parts: Parts, within: Thread | None = None) -> dict[int, str]:
    """The open ones' comments, by number. `within` a public thread, each has a pointer."""
    rows = await parts.db.all(
        "SELECT decision, o.repository, o.number, comment_id FROM ballots b"
        " JOIN outbox o ON o.key IN (b.comment_key, b.comment_key || ':public')"
        " WHERE settled_at IS NULL AND comment_id IS NOT NULL ORDER BY length(o.key) DESC"
    )
    return {
        decision: f"{url}#issuecomment-{comment}"
        for decision, repository, number, comment in rows
        if within in (None, thread := Thread(repository, number))
        and (url := to_thread(parts, thread))
    }
