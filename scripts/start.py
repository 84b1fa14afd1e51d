"""Runs Leanchat from a clone, installing it first if necessary. Arguments go to `leanchat`."""

import sys

import bootstrap

bootstrap.install_project()
if len(sys.argv) == 1:
    bootstrap.install_qt_libraries()
    bootstrap.install_sandbox()
bootstrap.exec_python("-m", "leanchat", *sys.argv[1:])
