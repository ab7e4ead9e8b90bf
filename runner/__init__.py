"""The agent pool: groups, agents, messages and tasks, run in tmux inside a sandbox."""
