"""The pool's floors: its echo programs in tmux, driven by one control client and no Crewline."""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median

from crewline.runner.messages.envelope import seal

from .arrivals import Arrivals

_SANDBOX = "--unshare-all --die-with-parent --ro-bind / / --proc /proc --dev /dev"


@contextmanager
def bare_tmux():
    with ExitStack() as opened:
        folder = Path(opened.enter_context(tempfile.TemporaryDirectory(prefix="cl-", dir="/tmp")))
        arrivals = opened.enter_context(closing(Arrivals(folder / "echo")))
        tmux = ["tmux", "-S", folder / "tmux", "-f", os.devnull]
        client = subprocess.Popen(
            [*tmux, "-C", "new-session", "-f", "no-output", "cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env={"PATH": os.environ["PATH"]},
        )
        opened.enter_context(client)
        opened.callback(subprocess.run, [*tmux, "kill-server"], check=True)
        yield BareTmux(client, arrivals)


class BareTmux:
    """Each method answers in seconds."""

    def __init__(self, client, arrivals):
        self._client, self._arrivals = client, arrivals

    def start(self, agents):
        """Each in the least of sandboxes: new namespaces, one mount, and no relay."""
        program = shlex.join([shutil.which("bwrap"), *_SANDBOX.split(), *self._arrivals.command])
        began = self._run(f"new -d -s {a} -e GIT_AUTHOR_NAME={a} {program}" for a in agents)
        return self._arrivals.all_running(agents) - began

    def paste(self, agents, text, times):
        """The median, until the last of them has read the Enter."""
        file = self._arrivals.folder / "text"
        file.write_text(seal("1", "Message", "", text))
        pastes = [f"paste-buffer -p -r -b b -t ={a}: ; send-keys -t ={a}: Enter" for a in agents]
        samples = []
        for _ in range(times):
            time.sleep(0.01)
            began = self._run([f"load-buffer -b b {file}", *pastes])
            samples.append(self._arrivals.all_read({a: [text] for a in agents}) - began)
        return median(samples)

    def _run(self, lines):
        script = "".join(f"{line}\n" for line in lines).encode()
        began = time.time()
        self._client.stdin.write(script)
        self._client.stdin.flush()
        return began
