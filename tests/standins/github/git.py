"""A bare repository on disk, made when it is first needed."""

import os
import subprocess
from functools import cached_property

ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
}
CONFIG = "[http]\nreceivepack\n[receive]\nhideRefs = refs/pull\nautogc = false\n"


class Git:
    def __init__(self, folder, branch, files, parent=None):
        self._folder, self._branch, self._files, self._parent = folder, branch, files, parent

    @cached_property
    def folder(self):
        self._folder.mkdir(parents=True)
        self._git("init", "--bare", "--template=", f"--initial-branch={self._branch}")
        with (self._folder / "config").open("a") as config:
            config.write(CONFIG)
        if self._parent:
            self._git("fetch", str(self._parent.folder), "refs/heads/*:refs/heads/*")
        elif self._files:
            stream = _commit_stream(self._files, self._branch, None, "Start", "operator", 1)
            self._git("fast-import", stdin=stream)
        return self._folder

    def run(self, *arguments, stdin=None):
        assert self.folder
        return self._git(*arguments, stdin=stdin)

    def _git(self, *arguments, stdin=None):
        done = subprocess.run(
            ["git", *arguments], cwd=self._folder, env=ENVIRONMENT, input=stdin, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode(errors="replace").removesuffix("\n")

    def branches(self):
        listing = self.run(
            "for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads"
        )
        return dict(line.split(" ") for line in listing.splitlines())

    def commit(self, files, branch, message, author, at):
        branches = self.branches()
        parent = branches.get(branch) or branches.get(self._branch)
        self.run("fast-import", stdin=_commit_stream(files, branch, parent, message, author, at))
        return self.run("rev-parse", f"refs/heads/{branch}")

    def fetch(self, source, branch, ref):
        self.run("fetch", "--no-auto-gc", str(source.folder), f"+refs/heads/{branch}:{ref}")


def _commit_stream(files, branch, parent, message, author, at):
    def data(content):
        raw = content.encode() if isinstance(content, str) else content
        return b"data %d\n%b\n" % (len(raw), raw)

    head = f"commit refs/heads/{branch}\ncommitter {author} <{author}@example.com> {at} +0000\n"
    parts = [head.encode(), data(message), f"from {parent}\n".encode() if parent else b""]
    for path, content in files.items():
        if content is None:
            parts.append(f"D {path}\n".encode())
        else:
            parts += [f"M 100644 inline {path}\n".encode(), data(content)]
    return b"".join(parts)
