"""Run as `python -IS tests/standins/agent/__main__.py`, which leaves nothing on `sys.path`."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from agent.main import main

main()
