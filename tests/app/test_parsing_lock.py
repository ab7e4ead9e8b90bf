import ast
import gc
import time
from concurrent.futures import ThreadPoolExecutor

from crewline.app import parsing_lock


def test_threads_parse_side_by_side_though_collections_switch_between_them(monkeypatch):
    def switch(*_):
        time.sleep(0)

    def parse(depth):
        return parse(depth - 1) if depth else len(ast.parse("x = [f(1)]\n" * 300).body)

    monkeypatch.setattr(ast, "parse", ast.parse)
    parsing_lock.install.__wrapped__()
    thresholds = gc.get_threshold()
    gc.set_threshold(100, 10**6, 10**6)
    gc.callbacks.append(switch)
    try:
        with ThreadPoolExecutor(4) as threads:
            assert set(threads.map(parse, range(16))) == {300}
    finally:
        gc.callbacks.remove(switch)
        gc.set_threshold(*thresholds)
