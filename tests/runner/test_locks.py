import weakref

from crewline.runner.locks import Locks


async def test_a_lock_is_shared_while_it_is_held_and_then_dropped():
    locks = Locks()
    async with locks["a"]:
        assert locks["a"].locked()
        assert not locks["b"].locked()
        held = weakref.ref(locks["a"])
    assert held() is None
