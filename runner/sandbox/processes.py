"""Runs a short command with bounded time and output."""

import asyncio
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing, suppress

from crewline.runner import pulse
from crewline.runner.errors import TooLarge
from crewline.runner.sandbox.confinement import Launch
from crewline.runner.waking import woken_or_after

MAX_OUTPUT_BYTES = 64 * 1024 * 1024


class _Collector(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.output = {1: bytearray(), 2: bytearray()}
        self.overflowed = False
        self.over = asyncio.Event()
        self.exited = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if len(self.output[fd]) + len(data) > MAX_OUTPUT_BYTES:
            self.overflowed = True
            self.over.set()
        else:
            self.output[fd] += data

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.over.set()


class _Tail(_Collector):
    def __init__(self, size: int) -> None:
        super().__init__()
        self._size = size

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.output[1] += data
        del self.output[1][: -self._size]


async def run_for_tail(
    launch: Launch, size: int, *, timeout: float, on_start: Callable[[int], object]
) -> tuple[int | None, bytes]:
    """The exit status, or None at the time limit, and the last `size` bytes that it printed.

    Whatever it has left running in its process group is ended.
    """
    transport, tail = await asyncio.get_running_loop().subprocess_exec(
        lambda: _Tail(size),
        *launch.argv,
        env=launch.env,
        cwd="/",
        stdin=subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    on_start(transport.get_pid())
    with closing(transport):
        try:
            await woken_or_after(tail.exited, timeout)
            status = transport.get_returncode()
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(transport.get_pid(), signal.SIGKILL)
            await tail.exited.wait()
        # Without a sandbox, a daemon that it started can keep the pipe open.
        await woken_or_after(tail.over, 1)
    return status, bytes(tail.output[1])


async def run_to_end(
    launch: Launch, *, stdin: bytes = b"", timeout: float, inherit: Collection[int] = ()
) -> subprocess.CompletedProcess[bytes]:
    """Run without a terminal. If this raises or is cancelled, the process group is ended first."""
    with tempfile.TemporaryFile() as source:
        source.write(stdin)
        source.seek(0)
        transport, collector = await asyncio.get_running_loop().subprocess_exec(
            _Collector,
            *launch.argv,
            env=launch.env,
            cwd="/",
            stdin=source,
            start_new_session=True,
            pass_fds=tuple(inherit),
        )
    try:
        with pulse.slow_work(timeout):
            async with asyncio.timeout(timeout):
                await collector.over.wait()
        if collector.overflowed:
            raise TooLarge(f"The command printed more than {MAX_OUTPUT_BYTES >> 20} MiB.")
    except BaseException:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(transport.get_pid(), signal.SIGKILL)
        await collector.exited.wait()
        raise
    finally:
        transport.close()
    status = transport.get_returncode()
    assert status is not None
    return subprocess.CompletedProcess(
        launch.argv, status, bytes(collector.output[1]), bytes(collector.output[2])
    )


async def exit_of(pid: int) -> None:
    """Returns when a process that is no child of ours has ended. Only Linux tells of that."""
    loop = asyncio.get_running_loop()
    ended = asyncio.Event()
    with ExitStack() as watching:
        try:
            descriptor = os.pidfd_open(pid)
        except ProcessLookupError:
            return
        except (AttributeError, OSError):
            pass
        else:
            watching.callback(os.close, descriptor)
            loop.add_reader(descriptor, ended.set)
            watching.callback(loop.remove_reader, descriptor)
        await ended.wait()
