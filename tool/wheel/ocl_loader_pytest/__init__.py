"""The pytest plugin of ocl-loader: `pytest --ocl-check` fails the tests that have OpenCL errors.

Each test runs in a pytest process of its own, under `ocl-loader check`. So whatever the tool finds
belongs to that test, and a crash ends no other test.
`parent` starts those processes, and `child` is the plugin's part inside them.
"""

from __future__ import annotations

import os

import pytest

from .child import REQUEST_VARIABLE, Child
from .parent import OpenCLWarning, Parent

__all__ = ["OpenCLWarning"]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ocl-loader")
    # Two flags, since an optional value would swallow the path in `pytest --ocl-check tests`.
    group.addoption("--ocl-check", dest="ocl_check", action="store_const", const=[],
                    help="fail each test in which `ocl-loader check` finds an error")
    group.addoption("--ocl-check=deep", dest="ocl_check", action="store_const", const=["--deep"],
                    help="also check each access inside the kernels")
    group.addoption("--ocl-options", default="", metavar="OPTIONS",
                    help="more options for `check`, as in --ocl-options='--suppressions known.txt'")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    if config.option.ocl_check is None:
        return
    # Removed, so that a pytest which the test itself starts is not taken for a child.
    request = os.environ.pop(REQUEST_VARIABLE, None)
    config.pluginmanager.register(Child(config, request) if request else Parent(config))
