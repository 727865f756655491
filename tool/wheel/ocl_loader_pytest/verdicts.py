"""Tells the tool which test is running, and fails the phases in which it has found an error.

The tool's side of this is in `tool/wire/src/test_runner.rs`.
"""

from __future__ import annotations

import os
import warnings
from contextlib import closing

# A test's mocks are still in place when we ask. These names are out of their reach, unlike
# `json.loads`, or the methods of `socket.socket` that a guard against the network replaces.
from _socket import AF_UNIX, socket
from json import dumps, loads

import pytest

RUNNER_VARIABLE = "OCL_LOADER_TEST_RUNNER"
SECRET_LENGTH = 16


class OpenCLWarning(UserWarning):
    """A warning of `ocl-loader check`."""


def would_hide_finding(item: pytest.Item, raised: pytest.ExceptionInfo[BaseException]) -> bool:
    """Whether a test has skipped itself, or is expected to fail in one certain way."""
    expected = [mark.kwargs.get("raises") for mark in item.iter_markers("xfail")]
    return raised.errisinstance((pytest.skip.Exception, pytest.xfail.Exception)) or any(expected)


class Verdicts:
    def __init__(self, address: str) -> None:
        # `tool/process/src/unix/channel.rs` explains the address and the greeting.
        self.socket_name = "\0" + address.split(" ", 2)[2]
        self.greeting = address[:SECRET_LENGTH].encode() + bytes(4)
        self.runner = os.getpid()
        os.environ[RUNNER_VARIABLE] = str(self.runner)
        try:
            self.ask(wants_verdict=False, next_test=None)
        except pytest.exit.Exception as error:
            raise pytest.UsageError(error.msg) from None

    def ask(self, wants_verdict: bool, next_test: str | None) -> dict[str, list[str]]:
        request = {"runner": self.runner, "wants_verdict": wants_verdict, "next_test": next_test}
        # The name of a test's file may not be Unicode.
        line = dumps(request, ensure_ascii=False).encode(errors="replace") + b"\n"
        try:
            with closing(socket(AF_UNIX)) as tool:
                # A test may have set a default.
                tool.settimeout(None)
                tool.connect(self.socket_name)
                tool.sendall(self.greeting + line)
                answer = b""
                while piece := tool.recv(4096):
                    answer += piece
            return dict(loads(answer))
        except (OSError, ValueError) as error:
            pytest.exit(f"`ocl-loader check` does not answer: {error}")

    def judge(self, item: pytest.Item, when: str) -> None:
        next_test = None if when == "teardown" else item.nodeid
        verdict = self.ask(wants_verdict=True, next_test=next_test)
        failures = verdict["errors"]
        for text in verdict["warnings"]:
            try:
                line = (item.location[1] or 0) + 1
                warnings.warn_explicit(text, OpenCLWarning, str(item.path), line)
            except OpenCLWarning:  # As under `-W error`.
                failures.append(text)
        if failures:
            pytest.fail("\n\n".join(failures), pytrace=False)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.ask(wants_verdict=False, next_test=item.nodeid)

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """Runs just before pytest makes the report, so a finding counts like any exception."""
        judged = pytest.CallInfo.from_call(lambda: self.judge(item, call.when), call.when,
                                           reraise=(pytest.exit.Exception, KeyboardInterrupt))
        if judged.excinfo is None:
            return
        if call.excinfo is None or would_hide_finding(item, call.excinfo):
            call.excinfo = judged.excinfo
        else:
            item.add_report_section(call.when, "ocl-loader", str(judged.excinfo.value))
