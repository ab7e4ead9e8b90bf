import asyncio
import tempfile
from pathlib import Path

from crewline.runner.storage import Database
from tests.bot.conftest import Crew
from tests.standins.github import GitHubStandIn

from .pages import current_files


async def main(folder):
    with GitHubStandIn(folder / "github") as github:
        github.populate().write_keys(folder)
        async with Database.open(folder / "crew.db") as db:
            crew = Crew(github, db, folder)
            try:
                await crew.start()
                for file, text in current_files(crew.runner.offers.tools).items():
                    file.write_text(text)
            finally:
                await crew.stop()


with tempfile.TemporaryDirectory() as name:
    asyncio.run(main(Path(name)))
