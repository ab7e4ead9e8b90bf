"""The private tmux server, with one session for each run."""


def session_name(agent: str) -> str:
    # tmux reads a dot in a target as the start of a pane number. No agent id holds a plus.
    return agent.replace(".", "+")
