"""`make demo`: the real service against the stand-ins for GitHub and the agent.

    DEMO_DIR    where it keeps everything (default: a temporary folder)
    TRANSPORT   `webhook` (default) or `poll`
    AGENT       your own logged-in CLI, such as `claude-code`, in place of the stand-in agent
    CREWLINE    the executable to run (default: the checkout's)

After one round trip it writes `$DEMO_DIR/demo.json`, and stays up until Ctrl+C or SIGTERM. It
restarts the service when that dies. The stand-in for GitHub keeps nothing from one demo to the
next, so a folder that was used before starts afresh.

It also prints the steps of a day run from a phone, for which the stand-in agents follow the script
in `day`. The integration `codex` is the same stand-in, and there is a role `reviewer`.
"""
