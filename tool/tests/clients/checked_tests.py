"""Tests for the pytest plugin to run. Each test of the plugin picks some of them with `-k`."""

import ctypes
import os
import subprocess
import sys
from collections.abc import Iterator

import numpy as np
import pyopencl as cl
import pytest

SOURCE = """
kernel void fill(global float *a) { a[get_global_id(0)] = 2; }
kernel void spin(volatile global int *stop) { while (!*stop); }
kernel void pick(global const float *a, global float *b, int i) { b[0] = a[i]; }"""


def buffer(queue: cl.CommandQueue, count: int) -> cl.Buffer:
    return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ones(count, "f"))


def fail_a_call() -> None:
    ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, None)


if "FAILS_AT_IMPORT" in os.environ:
    fail_a_call()


@pytest.fixture(scope="session")
def program() -> cl.Program:
    with open("set-ups", "a") as file:
        file.write("program\n")
    return cl.Program(cl.create_some_context(False), SOURCE).build()


@pytest.fixture
def queue(program: cl.Program) -> cl.CommandQueue:
    return cl.CommandQueue(program.get_info(cl.program_info.CONTEXT))


@pytest.mark.parametrize("count", [64, 62, 128, 63])
def test_fill(program: cl.Program, queue: cl.CommandQueue, count: int) -> None:
    program.fill(queue, (64,), None, buffer(queue, count)).wait()


STOP = np.zeros(1024, np.int32)


def test_stalls(program: cl.Program, queue: cl.CommandQueue) -> None:
    """Holds a launch up until the tool has given up on it, and never waits for it."""
    stop = cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=STOP)
    program.spin(queue, (1,), None, stop)
    program.pick(queue, (1,), None, buffer(queue, 4), buffer(queue, 1), np.int32(0))
    STOP[0] = 1


# These launches differ only in a number, and a plain `check --deep` would pass over the third.
@pytest.mark.parametrize("index", [0, 1, 4, 3, 5])
def test_pick(program: cl.Program, queue: cl.CommandQueue, index: int) -> None:
    program.pick(queue, (1,), None, buffer(queue, 4), buffer(queue, 1), np.int32(index)).wait()


@pytest.mark.xfail(strict=True)
def test_known() -> None:
    fail_a_call()


@pytest.mark.xfail(raises=ZeroDivisionError)
def test_excused_by_mark() -> None:
    fail_a_call()
    raise ZeroDivisionError


def test_excused_by_call() -> None:
    fail_a_call()
    pytest.xfail("for another reason")


@pytest.fixture(scope="session")
def bad_start() -> None:
    fail_a_call()


@pytest.fixture
def bad_end() -> Iterator[None]:
    yield
    fail_a_call()


@pytest.mark.parametrize("user", ["first", "second"])
def test_fixture_start(bad_start: None, user: str) -> None:
    pass


def test_fixture_end(bad_end: None) -> None:
    pass


def test_child() -> None:
    code = "import ctypes; ctypes.CDLL('libOpenCL.so.1').clGetPlatformIDs(0, None, None)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_mocks(monkeypatch: pytest.MonkeyPatch) -> None:
    for name in ["socket.socket.connect", "socket.socket", "json.dumps", "json.load", "json.loads"]:
        monkeypatch.setattr(name, None)


def test_binaries(queue: cl.CommandQueue) -> None:
    """Loads a binary that another process has built."""
    source = "".join(f"kernel void {name}(global int *x) {{ *x = 1; }}" for name in "abcd")
    code = ("import pyopencl as cl, sys; context = cl.create_some_context(False);"
            f"sys.stdout.buffer.write(cl.Program(context, '{source}').build().binaries[0])")
    binary = subprocess.check_output([sys.executable, "-c", code])
    program = cl.Program(queue.context, [queue.device], [binary]).build()
    for name in "abcd":
        cl.Kernel(program, name)(queue, (1,), None, buffer(queue, 1)).wait()


def test_cache() -> None:
    assert os.environ["PYOPENCL_NO_CACHE"] == "0"


LEFT_BUSY: list[cl.CommandQueue] = []


def test_late_never_waits(program: cl.Program, queue: cl.CommandQueue) -> None:
    program.fill(queue, (64,), None, buffer(queue, 60))
    LEFT_BUSY.append(queue)


def test_late_between(program: cl.Program, queue: cl.CommandQueue) -> None:
    program.fill(queue, (64,), None, buffer(queue, 61)).wait()


def test_late_waits() -> None:
    LEFT_BUSY.pop().finish()


def test_probe() -> None:
    with pytest.raises(cl.Error):
        cl.Program(cl.create_some_context(False), "not OpenCL C").build()


def test_unseen() -> None:
    """Starts a process that has too few descriptors left to reach the tool."""
    lines = ["import ctypes, resource",
             "loader = ctypes.CDLL('libOpenCL.so.1')",
             "resource.setrlimit(resource.RLIMIT_NOFILE, (4, 4))",
             "loader.clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))"]
    subprocess.run([sys.executable, "-c", "\n".join(lines)], check=True)


def test_crash() -> None:
    fail_a_call()
    ctypes.string_at(0)


def test_optimised() -> None:
    assert sys.flags.optimize == 1


def test_skipped() -> None:
    fail_a_call()
    pytest.skip("too late")


def test_fails_by_itself() -> None:
    fail_a_call()
    assert len(SOURCE) == 0
