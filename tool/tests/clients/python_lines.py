"""Makes calls that fail, from many kinds of code, and prints the line of each as Python sees it."""

import asyncio
import ctypes
import sys
import threading
from collections.abc import Iterator

opencl = ctypes.CDLL("libOpenCL.so.1")  # Calls through this release the GIL.
platform = ctypes.c_void_p()
opencl.clGetPlatformIDs(1, ctypes.byref(platform), None)
room = ctypes.create_string_buffer(1)
fail = opencl.clGetPlatformInfo


def too_small() -> tuple[object, ...]:
    caller = sys._getframe(1)
    print(f"{caller.f_code.co_filename}:{caller.f_lineno}:{caller.f_code.co_name}")
    return platform, 0x902, ctypes.c_size_t(1), room, None


def generator() -> Iterator[int]:
    yield fail(*too_small())


async def coroutine() -> None:
    await asyncio.sleep(0)
    fail(*too_small())


class Größe:
    def __init__(self, fails: bool) -> None:
        if fails:
            fail(*too_small())


def 大小() -> None:
    try:
        raise ValueError
    except ValueError:
        fail(*too_small())


fail(*too_small())
list(generator())
asyncio.run(coroutine())
for turn in range(500):  # By the last turn, the interpreter has specialized this code.
    Größe(turn == 499)
大小()
(thread := threading.Thread(target=lambda: fail(*too_small()))).start()
thread.join()
# As in a notebook, each piece of code is freed before the next is made.
for cell in range(20):
    exec(compile("fail(*too_small())", f"<cell {cell}>", "exec"))
# Lines far apart, and one that the code jumps back to.
exec("for _ in [0]:" + "\n" * 5000 + " x = 1" + "; x += 1" * 300 + "\nfail(*too_small())")
exec("x = [\n fail(*too_small())" + "\n" * 300 + " for _ in [0]]")
