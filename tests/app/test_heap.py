import subprocess
import sys

SCENARIO = """
import gc, weakref
from crewline.app import heap

class Cycle:
    def __init__(self):
        self.itself = self

def work():
    held = [Cycle() for _ in range(200_000)]

heap.tend()
frozen = gc.get_freeze_count()
import asyncio
work()
assert gc.get_freeze_count() > frozen, "what loads late is still searched"
frozen = gc.get_freeze_count()

old = Cycle()
gone = weakref.ref(old)
gc.collect(1)
del old
for _ in range(3):
    work()
assert gone() is None, "what lived long before it became garbage is kept"
assert gc.get_freeze_count() <= frozen, "more than imports is frozen"
"""


def test_late_imports_are_frozen_and_old_garbage_is_collected():
    subprocess.run([sys.executable, "-c", SCENARIO], check=True, timeout=60)
