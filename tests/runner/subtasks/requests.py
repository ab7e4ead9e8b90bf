"""Lines of a request that have the stand-in agent use the subtask tools."""

import json
import os
import subprocess

from crewline.runner.workspaces.git import environment


def call(tool, **arguments):
    return f"call: {tool} {json.dumps(arguments)}"


def create(title, *lines, **more):
    return call("create_subtask", title=title, text="\n".join(lines) or title, **more)


def git(folder, *arguments):
    env = environment({"user.name": "U", "user.email": "u@example.com"})
    env["PATH"] = os.environ["PATH"]
    command = ["git", "-C", folder, *arguments]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
