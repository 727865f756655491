"""The pytest plugin of ocl-loader: `pytest --ocl-check` fails the tests that have OpenCL errors.

`restart` has pytest start again under `ocl-loader check`. It then runs as usual, and `verdicts`
asks the tool after each phase of a test what it has found.
"""

from __future__ import annotations

from collections.abc import Generator

import pytest

from .restart import ensure_under_check
from .verdicts import OpenCLWarning, Verdicts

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


# As the first wrapper, this runs before pytest captures the standard streams or reads a conftest.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    options = early_config.known_args_namespace
    if options.ocl_check is not None and not options.help and not options.version:
        early_config.pluginmanager.register(Verdicts(ensure_under_check(early_config)))
    yield


def pytest_sessionstart(session: pytest.Session) -> None:
    plugins = session.config.pluginmanager.get_plugins()
    is_checking = any(isinstance(plugin, Verdicts) for plugin in plugins)
    if session.config.option.ocl_check is not None and not is_checking:
        raise pytest.UsageError("a conftest is too late for --ocl-check; add -p ocl_loader_pytest")
