"""The parts of the operating system that programs need in order to run."""

import os
import re
import stat
from fnmatch import translate
from pathlib import Path

from crewline.runner.sandbox.mounts import Mounts

_FOLDERS = (
    "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store /sys/devices/system/cpu"
)

# Named one by one, because a cover over /etc/shadow falls off when that file is replaced, and
# because files that all may read hold secrets too (environment, pip.conf, npmrc, gitconfig).
_CONFIGURATION = """
    passwd group hosts nsswitch.conf services protocols localtime os-release debian_version
    ld.so.cache ld-musl-* alternatives terminfo mime.types fonts
    ssl pki ca-certificates crypto-policies
    java java-* maven php R texmf mono chromium.d ImageMagick-* postgresql-common
"""


def show_system(mounts: Mounts) -> None:
    for folder in _FOLDERS.split():
        mounts.show(Path(folder))
    wanted = re.compile("|".join(map(translate, _CONFIGURATION.split())))
    for entry in Path("/etc").iterdir():
        if wanted.match(entry.name):
            mounts.show(entry)
            hide_restricted(mounts, mounts.follow(entry))
    hide_restricted(mounts, mounts.follow(Path("/usr/local/etc")))


def hide_restricted(mounts: Mounts, path: str | Path) -> None:
    """Hide what not everyone may read. Root owns those files, so it needs no capability to."""
    try:
        mode = os.lstat(path).st_mode
        if not mode & stat.S_IROTH:
            mounts.hide(Path(path))
        elif stat.S_ISDIR(mode):
            with os.scandir(path) as entries:
                for entry in entries:
                    if not entry.is_symlink():
                        hide_restricted(mounts, entry.path)
    except (FileNotFoundError, PermissionError):
        return
