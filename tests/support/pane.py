"""A TUI in a tmux server of its own, driven as a person at its keyboard would."""

import shlex
import subprocess


class Pane:
    def __init__(self, socket, argv, *, cwd, env):
        self._socket = socket
        settings = [f"{name}={value}" for name, value in env.items()]
        command = shlex.join(["env", "-i", "TERM=tmux-256color", *settings, *map(str, argv)])
        self._tmux(
            *("set", "-g", "remain-on-exit", "on", ";"),
            *("set", "-g", "default-shell", "/bin/sh", ";"),
            *("new-session", "-d", "-x", "150", "-y", "45", "-c", cwd, f"exec {command}"),
        )

    def paste(self, text):
        self._tmux("load-buffer", "-", ";", "paste-buffer", "-p", "-r", "-d", stdin=text)

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def send(self, text):
        self.paste(text)
        self.press("Enter")

    def screen(self):
        return self._tmux("capture-pane", "-p", "-J", "-S", "-")

    def exit_status(self):
        """As text, which is empty while the program runs."""
        # tmux 3.3a can miss a pane's SIGCHLD, and reaps it only when another child ends.
        # It can miss that child's too, so nothing waits for it.
        self._tmux("run-shell", "-b", "true")
        return self._tmux("display", "-p", "#{pane_dead_status}").strip()

    def close(self):
        self._tmux("kill-server")

    def _tmux(self, *arguments, stdin=""):
        return subprocess.run(
            ["tmux", "-u", "-f", "/dev/null", "-S", self._socket, *arguments],
            input=stdin,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            check=True,
            timeout=20,
        ).stdout
