"""The whole language. A module's verbs count once it is imported here."""

from crewline.bot.commands import (  # noqa: F401
    crew_verbs,
    decision_verbs,
    lead_verb,
    pause_verbs,
    run_verbs,
    runner_verbs,
    service_verbs,
    thread_verbs,
    view_verbs,
)
from crewline.bot.commands.verbs import VERBS, grammar, grammar_in, verb_table
from crewline.bot.memory import verb  # noqa: F401

__all__ = ["VERBS", "grammar", "grammar_in", "verb_table"]
