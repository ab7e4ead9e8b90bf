"""Where `make` puts the programs and npm packages that the machine lacks."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / ".tools" / "bin"
NODE_MODULES = ROOT / ".tools" / "node_modules"


def put_on_path():
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    if str(BIN) not in folders:
        os.environ["PATH"] = os.pathsep.join([str(BIN), *folders])
