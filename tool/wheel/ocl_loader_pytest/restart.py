"""Replaces this process with the same command under `ocl-loader check`."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import sys
import sysconfig
import traceback
from pathlib import Path
from typing import NoReturn

import pytest

# The tool passes its settings to the program in this variable.
SETTINGS_VARIABLE = "OCL_LOADER_INSPECT"
# The options with which this plugin has started the tool.
OPTIONS_VARIABLE = "OCL_LOADER_PYTEST"


def ensure_under_check(config: pytest.Config) -> str:
    """Returns only under the tool, and gives the tool's address."""
    given = config.known_args_namespace
    try:
        options = [*given.ocl_check, *shlex.split(given.ocl_options)]
    except ValueError as error:
        raise pytest.UsageError(f"--ocl-options: {error}") from None
    if SETTINGS_VARIABLE not in os.environ:
        restart(config, options)
    settings = json.loads(os.environ[SETTINGS_VARIABLE])
    if settings["mode"] != "Check":
        raise pytest.UsageError("--ocl-check cannot run under another command of ocl-loader")
    if not set(options) <= set(json.loads(os.environ.get(OPTIONS_VARIABLE, "[]"))):
        raise pytest.UsageError(f"this already runs under `ocl-loader check`, so give "
                                f"`{shlex.join(options)}` to that, and only --ocl-check to pytest")
    return str(settings["address"])


def is_whole_program(config: pytest.Config) -> bool:
    """False for a program that calls `pytest.main`, whose work so far would be done twice."""
    functions = [frame.f_code.co_name for frame, _ in traceback.walk_stack(None)]
    is_command = any(name.endswith("console_main") for name in functions)
    return is_command and list(config.invocation_params.args) == sys.argv[1:]


def python_arguments() -> list[str]:
    # Unlike `sys.argv`, this has the interpreter's own options. Python 3.9 has no `sys.orig_argv`.
    words = os.fsdecode(Path("/proc/self/cmdline").read_bytes()).split("\0")[1:-1]
    # The tool's options are emptied, since it refuses to write a file that its program names.
    for index, word in enumerate(words):
        if word == "--ocl-options":
            words[index:index + 2] = ["--ocl-options="]
        elif word.startswith("--ocl-options="):
            words[index] = "--ocl-options="
    return words


def restart(config: pytest.Config, options: list[str]) -> NoReturn:
    if not is_whole_program(config):
        raise pytest.UsageError("--ocl-check cannot restart a program that calls pytest.main(); "
                                "run that as `ocl-loader check -- PROGRAM`")
    beside_python = shutil.which("ocl-loader", path=sysconfig.get_path("scripts"))
    tool = beside_python or shutil.which("ocl-loader")
    if tool is None:
        raise pytest.UsageError("--ocl-check needs the program ocl-loader on the PATH")
    os.environ[OPTIONS_VARIABLE] = json.dumps(options)
    os.execv(tool, [tool, "check", *options, "--", sys.executable, *python_arguments()])
