"""Prints the microseconds that pyopencl takes to launch a tiny kernel."""

import time

import pyopencl as cl

LAUNCHES = 5000


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    kernel = cl.Program(context, "kernel void count(global int *n) { ++*n; }").build().count
    counter = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
    kernel(queue, (1,), None, counter).wait()

    start = time.perf_counter()
    for _ in range(LAUNCHES):
        kernel(queue, (1,), None, counter)
    queue.finish()
    print((time.perf_counter() - start) / LAUNCHES * 1e6)


if __name__ == "__main__":
    main()
