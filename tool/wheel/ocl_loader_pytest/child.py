"""Runs one test, and leaves its reports in a file for the pytest that has started this one."""

from __future__ import annotations

import json
import pickle
import warnings
from pathlib import Path
from typing import Any

import pytest

REQUEST_VARIABLE = "OCL_LOADER_PYTEST"

# The child has the parent's command line, but these options are for the parent alone.
PARENTS_OPTIONS: dict[str, Any] = {
    "xmlpath": None, "basetemp": None, "pyargs": False, "deselect": None, "cacheclear": False,
    "lf": False, "stepwise": False, "numprocesses": 0, "dist": "no", "tx": [], "usepdb": False,
}


def name_in_file(item: pytest.Item) -> list[str]:
    """Unlike a node id, this does not depend on the command line."""
    chain = item.listchain()
    last_file = max(index for index, node in enumerate(chain) if isinstance(node, pytest.File))
    return [node.name for node in chain[last_file + 1:]]


def request_for(item: pytest.Item, answer: Path) -> str:
    """The value of REQUEST_VARIABLE."""
    return json.dumps([str(item.path), name_in_file(item), str(answer)])


class Child:
    def __init__(self, config: pytest.Config, request: str) -> None:
        path, self.name, self.answer = json.loads(request)
        self.config = config
        self.reports: list[dict[str, Any]] = []
        self.warnings: list[tuple[str, str, int]] = []
        config.args = [path]
        vars(config.option).update(PARENTS_OPTIONS)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if name_in_file(item) == self.name][:1]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        serialize = self.config.hook.pytest_report_to_serializable
        self.reports.append(serialize(config=self.config, report=report))

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage, when: str) -> None:
        if when == "runtest":
            text = f"{warning_message.category.__name__}: {warning_message.message}"
            self.warnings.append((text, warning_message.filename, warning_message.lineno))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if any(report["when"] == "teardown" for report in self.reports):
            Path(self.answer).write_bytes(pickle.dumps((self.reports, self.warnings)))
            # The reports have the test's own outcome, so the status is left to the tool's verdict.
            session.exitstatus = pytest.ExitCode.OK
