"""Runs each test in a child under `ocl-loader check`, and adds the verdict to its reports."""

from __future__ import annotations

import json
import os
import pickle
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import pytest

from .child import REQUEST_VARIABLE, request_for

# The tool's statuses without an error: all is well, or something was not examined.
PASSING = (0, 3)
# `-m pytest` would add the current folder to the path, and so could import other code.
START_PYTEST = ("import json, sys; sys.path[:] = json.loads(sys.argv.pop(1)); "
                "import pytest; sys.exit(pytest.main())")


class OpenCLWarning(UserWarning):
    """A warning of `ocl-loader check`."""


def text_of(entry: dict[str, Any]) -> str:
    """The message of a result or a notification in SARIF, which doubles its braces."""
    return str(entry["message"]["text"]).replace("{{", "{").replace("}}", "}")


def fail(report: pytest.TestReport, text: str) -> None:
    if report.failed:
        report.sections.append(("ocl-loader check", text))
    else:
        report.outcome, report.longrepr = "failed", text
        vars(report).pop("wasxfail", None)


class Parent:
    def __init__(self, config: pytest.Config) -> None:
        beside_python = shutil.which("ocl-loader", path=sysconfig.get_path("scripts"))
        tool = beside_python or shutil.which("ocl-loader")
        if tool is None:
            raise pytest.UsageError("--ocl-check needs the program ocl-loader on the PATH")
        options = config.option
        self.command = [tool, "check", *options.ocl_check, *shlex.split(options.ocl_options)]
        self.config = config
        self.tests_by_note: dict[str, list[str]] = defaultdict(list)

    @pytest.hookimpl(tryfirst=True, optionalhook=True)
    def pytest_timeout_set_timer(self) -> bool:
        """Leaves the time-outs of pytest-timeout to the child."""
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool:
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        with tempfile.TemporaryDirectory() as folder:
            reports = self.run_checked(item, Path(folder))
        for report in reports:
            report.nodeid = item.nodeid
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def run_checked(self, item: pytest.Item, folder: Path) -> list[pytest.TestReport]:
        answer, text, sarif = folder / "answer", folder / "text", folder / "sarif"
        invocation = self.config.invocation_params
        arguments = [json.dumps([str(entry) for entry in sys.path]), *map(str, invocation.args)]
        if self.config.getoption("cov_source", None):
            arguments.insert(1, "--cov-append")
        # With a seed each, the children would number the cases of a set differently, and miss some.
        variables = {"PYTHONHASHSEED": "0", **os.environ}
        variables[REQUEST_VARIABLE] = request_for(item, answer)
        child = subprocess.run(
            [*self.command, "-o", str(text), "--sarif", str(sarif), "--",
             sys.executable, "-c", START_PYTEST, *arguments],
            env=variables, cwd=invocation.dir,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        findings = text.read_text(encoding="utf-8") if text.exists() else ""
        if not answer.exists():
            output = child.stdout.decode(errors="replace")
            failure = f"{findings}the test's process ended without a result:\n{output}"
            return [pytest.TestReport(item.nodeid, item.location, {}, "failed", failure, "call"),
                    pytest.TestReport(item.nodeid, item.location, {}, "passed", None, "teardown")]

        reports = self.read_answer(item, answer)
        # Subtests report before their test. One that was skipped has only a report of its set-up.
        main = [report for report in reports if report.when != "teardown"][-1]
        [run] = json.loads(sarif.read_bytes())["runs"]
        notes = run["invocations"][0]["toolExecutionNotifications"]
        has_lost_calls = any(note["level"] == "error" for note in notes)
        if child.returncode not in PASSING or has_lost_calls:
            fail(main, findings)
        for result in run["results"]:
            if result["level"] == "warning":
                try:
                    warnings.warn_explicit(f"{text_of(result)} [{result['ruleId']}]", OpenCLWarning,
                                           str(item.path), (item.location[1] or 0) + 1)
                except OpenCLWarning as error:  # As under `-W error`.
                    fail(main, str(error))
        # An attribute of a report also travels from xdist's workers to the summary.
        vars(main)["ocl_notes"] = [text_of(note) for note in notes]
        return reports

    def read_answer(self, item: pytest.Item, answer: Path) -> list[pytest.TestReport]:
        """Returns the child's reports, and passes on the warnings that the test itself gave."""
        hook = self.config.hook
        reports, given = pickle.loads(answer.read_bytes())
        for text, file, line in given:
            message = warnings.WarningMessage(UserWarning(text), UserWarning, file, line)
            hook.pytest_warning_recorded.call_historic(kwargs={
                "warning_message": message, "when": "runtest", "nodeid": item.nodeid,
                "location": None})
        return [hook.pytest_report_from_serializable(config=self.config, data=data)
                for data in reports]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for note in getattr(report, "ocl_notes", []):
            self.tests_by_note[note].append(report.nodeid)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.tests_by_note:
            terminalreporter.section("not examined by ocl-loader")
        for note, [first, *others] in self.tests_by_note.items():
            more = f" and {len(others)} more" if others else ""
            terminalreporter.line(f"{first}{more}: {note}")
