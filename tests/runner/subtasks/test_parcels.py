import shutil

from crewline.runner.sandbox import Confinement, Sandbox
from crewline.runner.subtasks.parcels import Parcel

from .requests import git


async def test_large_files_travel_both_ways_and_a_submodules_work_is_noticed(tmp_path):
    parent, child, sandbox = tmp_path / "parent", tmp_path / "child", Sandbox(True, ())
    parent.mkdir()
    git(parent, "init")
    git(parent, "lfs", "install", "--local", "--skip-repo")
    git(parent, "lfs", "track", "*.bin")
    git(parent, "add", ".")
    git(parent, "commit", "-m", "First")
    shutil.copytree(parent, child)
    (parent / "down.bin").write_text("from the parent")

    down = Parcel(sandbox, tmp_path / "down")
    looking = Confinement(parent, workdir_writable=False)
    start, shared = await down.pack_for_child(looking, "work", mirrored=False)
    await down.open_as_start(Confinement(child), "crew/sub")
    assert (child / "down.bin").read_text() == "from the parent"

    async def pack(name):
        parcel, looking = (
            Parcel(sandbox, tmp_path / name),
            Confinement(child, workdir_writable=False),
        )
        return parcel, (await parcel.pack_for_parent(looking, "Rest", start, shared, []))[1]

    (child / "up.bin").write_text("from the child")
    git(child, "add", ".")
    git(child, "commit", "-m", "Mine")
    up, tip = await pack("up")
    assert (up.has_large_files, up.lacks_submodules) == (True, False)
    await up.add_commits(Confinement(parent))
    git(parent, "cherry-pick", f"{start}..{tip}")
    assert (parent / "up.bin").read_text() == "from the child"

    git(child, "init", "inner")
    git(child / "inner", "commit", "--allow-empty", "-m", "Inner")
    assert (await pack("nested"))[0].lacks_submodules
