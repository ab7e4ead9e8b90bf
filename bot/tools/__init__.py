"""The tools that the bot offers to agents."""
