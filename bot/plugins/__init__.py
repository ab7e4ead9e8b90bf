"""What a plugin is written against. Importing it loads none of GitHub's libraries.

docs/plugins.md is the manual, and `crewline.app.plugins` runs them.
"""

from crewline.bot.plugins.crew import Crew, Plugin
from crewline.bot.plugins.values import Box, Panel, Request, Response

__all__ = ["Box", "Crew", "Panel", "Plugin", "Request", "Response"]
