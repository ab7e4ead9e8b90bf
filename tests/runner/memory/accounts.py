from crewline.runner.memory.store import account_from


async def unsummarised(db):
    """Those that have no summary or a stale one, oldest first."""
    rows = await db.all(
        "SELECT * FROM memory_accounts WHERE summarised IS NOT fingerprint ORDER BY number"
    )
    return list(map(account_from, rows))
