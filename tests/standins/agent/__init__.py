"""A small TUI that takes the place of `claude`: its arguments, keys, hooks and transcript.

It uses the standard library alone, so that it runs inside a sandbox. `install.install` packs it
into one executable file, and `steering` lists the lines of a request that it obeys.

Switches in the environment:

    STANDIN_LOG=<file>             append {"time", "pid", "prompt"} the moment Enter arrives
    STANDIN_DECIDED=<file>         append the time at which a permission's hook returns
    STANDIN_CUES=<file>            play a part: see `cues`
    STANDIN_SWALLOW_ENTER=once     lose the first Enter that this config folder ever gets
    STANDIN_SWALLOW_ENTER=always   lose the first Enter of every process
    STANDIN_PASTE_DELAY=<seconds>  take this long over each paste
"""
