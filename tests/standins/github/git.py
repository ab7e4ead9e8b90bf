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


class Executable(str):
    """A file's text, to be committed with the executable bit."""


class Submodule(str):
    """A commit's id, to be committed as a submodule."""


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

    def attempt(self, *arguments):
        """None if git fails."""
        assert self.folder
        return self._git(*arguments, may_fail=True)

    def contains(self, commit, ancestor):
        return self.attempt("merge-base", "--is-ancestor", ancestor, commit) is not None

    def _git(self, *arguments, stdin=None, may_fail=False):
        done = subprocess.run(
            ["git", *arguments], cwd=self._folder, env=ENVIRONMENT, input=stdin, capture_output=True
        )
        if done.returncode and may_fail:
            return None
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode(errors="replace").removesuffix("\n")

    def branches(self):
        listing = self.run(
            "for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads"
        )
        return dict(line.split(" ") for line in listing.split("\n") if line)

    def commit(self, files, branch, message, author, at, parent=None):
        branches = self.branches()
        parent = parent or branches.get(branch) or branches.get(self._branch)
        stream = _commit_stream(files, branch, parent, message, author, at)
        self.run("fast-import", "--force", stdin=stream)
        return self.run("rev-parse", f"refs/heads/{branch}")

    def write_commit(self, tree, parents, message, author, at):
        person = f"{author} <{author}@example.com> {at} +0000"
        lines = [f"tree {tree}", *(f"parent {each}" for each in parents)]
        lines += [f"author {person}", f"committer {person}", "", message, ""]
        text = "\n".join(lines).encode()
        return self.run("hash-object", "-t", "commit", "-w", "--stdin", stdin=text)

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
            parts.append(f"D {_quoted(path)}\n".encode())
        elif isinstance(content, Submodule):
            parts.append(f"M 160000 {content} {_quoted(path)}\n".encode())
        else:
            mode = 100755 if isinstance(content, Executable) else 100644
            parts += [f"M {mode} inline {_quoted(path)}\n".encode(), data(content)]
    return b"".join(parts)


def _quoted(path):
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
