"""`crewline init`."""

import os
from pathlib import Path

from crewline.app.home import FOLDER, Home


def init() -> None:
    """Give this folder a home of its own, in .crewline/."""
    home = Home(Path.cwd() / FOLDER)
    was_registered, had_config = home.registered, home.config_file.exists()
    home.create().register()
    if was_registered:
        print(f"{home.root} is already a home.")
    elif had_config:
        print(f"Registered {home.root}. Read its config.yaml first: it can name programs to run.")
    else:
        print(f"Created {home.root}. You can commit its config.yaml; git ignores state/.")
    if Home.find() == home:
        print("Commands in this folder and below use it. Next: `crewline start`.")
    else:
        print(f"CREWLINE_HOME is set to {os.environ['CREWLINE_HOME']}. Unset it to use this home.")
