"""The agent as one executable file, which is all that a sandbox needs to see of it."""

import sys
import zipfile
from pathlib import Path

# Not the venv's link to it, since a sandbox does not show the checkout.
PYTHON = Path(sys.executable).resolve()


def install(folder: Path) -> Path:
    """Write `folder/claude`, and return its path."""
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / "claude"
    with program.open("wb") as file:
        file.write(f"#!{PYTHON} -IS\n".encode())
        with zipfile.PyZipFile(file, "w") as archive:
            archive.writepy(Path(__file__).parent, filterfunc=_is_part_of_program)
            archive.writestr("__main__.py", "from agent.main import main\nmain()\n")
    program.chmod(0o755)
    return program


def _is_part_of_program(path: str) -> bool:
    return not Path(path).name.startswith(("test_", "fixtures", "install"))
