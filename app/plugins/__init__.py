"""Finds, configures and runs plugins. `crewline.bot.plugins` is what they are written against."""
