from tests.runner.pool.conftest import pool, unopened

__all__ = ["pool", "unopened"]
