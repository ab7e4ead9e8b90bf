"""What the figures were measured on."""

import os
import platform
import re
import sqlite3
import subprocess
from pathlib import Path

import psutil


def describe():
    memory = psutil.virtual_memory().total / 2**30
    versions = [
        f"Python {platform.python_version()}",
        f"SQLite {sqlite3.sqlite_version}",
        _output("tmux", "-V"),
        _output("git", "--version").replace(" version", ""),
    ]
    return (
        f"{_processor()}, {_cores()} cores, {memory:.0f} GiB, {platform.system()}"
        f" {platform.release()}; {', '.join(versions)}. Load average at the start:"
        f" {os.getloadavg()[0]:.1f}."
    )


def _cores():
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def _processor():
    details = Path("/proc/cpuinfo")
    named = details.exists() and re.search(r"^model name\s*: (.+)", details.read_text(), re.M)
    return named[1] if named else platform.machine()


def _output(*command):
    return subprocess.check_output(command, text=True).strip()
