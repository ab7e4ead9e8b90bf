"""Which page holds which generated part."""

from pathlib import Path

from crewline.app.config_schema import schema_text
from crewline.bot.commands.language import verb_table

from . import cli, routes, settings, tools

DOCS = Path(__file__).parents[2] / "docs"
SCHEMA = DOCS / "reference/config.schema.json"
BEGIN, END = "<!-- Written by `make reference`, from the definitions. -->\n", "<!-- End -->\n"


def current_files(offered):
    """Needs a running bot, whose plugins add verbs, and the tools that it has `offered`."""
    parts = {
        "commands.md": verb_table(),
        "reference/cli.md": cli.reference(),
        "reference/api.md": routes.reference(),
        "reference/mcp.md": tools.reference(offered),
        "reference/settings.md": settings.reference(),
    }
    pages = {DOCS / name: _with_part(DOCS / name, part) for name, part in parts.items()}
    return pages | {SCHEMA: schema_text()}


def _with_part(page, part):
    before, rest = page.read_text().split(BEGIN)
    return f"{before}{BEGIN}\n{part}\n\n{END}{rest.split(END)[1]}"
