import os

from crewline.runner.limits.retention import Retention


async def test_a_cache_over_its_limit_is_emptied_once_nothing_is_at_work(unopened, tmp_path):
    unopened.settings["limits"] = {"cache_gib": 0.001}
    pool = await unopened.open()
    large, small = (pool.places.state / "repository-caches" / name for name in ("1", "2"))
    for cache, size in ((large, 2 << 20), (small, 1000)):
        (cache / "module").mkdir(parents=True)
        (cache / "module/file").write_bytes(os.urandom(size))
        (cache / "module").chmod(0o555)  # As Go leaves it.
    (users := tmp_path / "own").touch()
    (large / "link").symlink_to(tmp_path)

    await Retention(pool.runner._parts, is_busy=lambda: True).trim_caches()
    assert (large / "module/file").exists()
    await pool.runner.forget(0, 0)
    assert list(large.iterdir()) == []
    assert (small / "module/file").exists() and users.exists()
    assert not (pool.places.state / "trash").exists()
