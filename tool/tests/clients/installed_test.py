"""A test that is run from a package folder, and reaches OpenCL through generated code."""

import unittest
from typing import Any

import pyopencl as cl

GENERATED = "def launch(kernel, queue, group): kernel(queue, (100,), (group,)).wait()"


class Launches(unittest.TestCase):
    def test_launch(self) -> None:
        queue = cl.CommandQueue(cl.create_some_context(False))
        kernel = cl.Program(queue.context, "kernel void k() {}").build().k
        names: dict[str, Any] = {}
        exec(GENERATED, names)
        for group in (10, 7):
            try:
                names["launch"](kernel, queue, group)  # the user's line
            except cl.Error:
                pass
