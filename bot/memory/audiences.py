"""Which memory belongs to a thread."""

from dataclasses import replace

from crewline.bot.commands.order import Parts
from crewline.bot.commands.threads import Binding
from crewline.bot.coordinator.codebase import settled
from crewline.bot.coordinator.names import is_coordinator
from crewline.bot.github import Repository, Thread
from crewline.runner.memory.commands import GetAudiences
from crewline.runner.memory.values import Audiences
from crewline.runner.values import Checkout, MemoryAccess


async def of_thread(
    parts: Parts, repository: Repository, thread: Thread, binding: Binding
) -> Audiences:
    """For what operators say and see there. Whose code a pull request holds does not count."""
    if is_coordinator(binding.own_group):
        return await parts.runner.execute(GetAudiences(binding.own_group))
    id = await settled(parts.db, thread) or repository.id
    if (code := parts.repositories.get(id)) is None:
        return Audiences()
    checkout = Checkout(str(id), code.default_branch, name=code.full_name, public=not code.private)
    if id != repository.id:
        checkout = replace(checkout, asked_in=str(repository.id))
    return await parts.runner.execute(GetAudiences(binding.own_group, checkout))


async def for_standing_group(
    parts: Parts, repository: Repository, thread: Thread, binding: Binding
) -> MemoryAccess:
    """Its sessions may serve several repositories, so what one's thread teaches stays with that."""
    here = await of_thread(parts, repository, thread, binding)
    own = await parts.runner.execute(GetAudiences(binding.group))
    return MemoryAccess(write=(own.write and here.write) or "")
