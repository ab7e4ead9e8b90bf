"""Memory in the demo: a correction on a pull request reaches a later issue."""

CORRECTION = "We never mock the database here. Use a real SQLite file."
ISSUE = "Test the stock database"
REQUEST = "/crew write tests for the database layer"
GIVEN = "/crew memory given"


def steps(crewline):
    return (
        f"On the issue, comment `/crew pr`. On its pull request, comment `{CORRECTION}`",
        f"After five idle minutes it is learnt. Or at once: {crewline} memory rebuild",
        f"Open an issue that says `{REQUEST}`.",
        f"Comment `{GIVEN}` there, to see that the agent got your correction, and why.",
    )
