"""Tests for the pytest plugin to run. All pass without it, but for `test_fails_by_itself`."""

import subprocess
import sys
import warnings

import numpy as np
import pyopencl as cl
import pytest

SOURCE = """
kernel void fill(global float *a) { a[get_global_id(0)] = 2; }
kernel void shift(global const float *a, global float *b) { b[0] = a[get_global_size(0)]; }"""


def buffer(queue: cl.CommandQueue, count: int) -> cl.Buffer:
    return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ones(count, "f"))


@pytest.mark.parametrize("count", [64, 62, 128, 63])
def test_fill(count: int) -> None:
    queue = cl.CommandQueue(cl.create_some_context(False))
    cl.Program(queue.context, SOURCE).build().fill(queue, (64,), None, buffer(queue, count))
    queue.finish()


@pytest.mark.parametrize("count", [1, 2])
def test_shift(count: int) -> None:
    queue = cl.CommandQueue(cl.create_some_context(False))
    kernel = cl.Program(queue.context, SOURCE).build().shift
    kernel(queue, (1,), None, buffer(queue, count), buffer(queue, 1)).wait()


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


def test_skipped() -> None:
    warnings.warn("its own warning")
    pytest.skip("on purpose")


def test_fails_by_itself() -> None:
    assert len(SOURCE) == 0
