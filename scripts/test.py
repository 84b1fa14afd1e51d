"""Runs the tests from a clone, installing it first if necessary. Arguments go to pytest."""

import os
import sys

import bootstrap

bootstrap.install_project("test")
bootstrap.install_qt_libraries()
bootstrap.install_sandbox()
if corpus := os.environ.get("LEANCHAT_CORPUS"):
    os.environ["LEANCHAT_CORPUS"] = os.path.abspath(corpus)  # noqa: PTH100
os.chdir(bootstrap.ROOT)
bootstrap.exec_python("-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "4", *sys.argv[1:])
