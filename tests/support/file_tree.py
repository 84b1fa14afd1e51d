"""Describes a directory tree completely, so that tests can compare two states of it."""

import os
import stat
from pathlib import Path


def read_tree(root):
    """Return the mode and the content of each path below `root`. A directory's content is None."""
    tree = {}
    for directory, directory_names, filenames in os.walk(root):
        for path in (Path(directory, name) for name in (*directory_names, *filenames)):
            mode, content = path.lstat().st_mode, None
            if stat.S_ISLNK(mode):
                content = os.fsencode(path.readlink())
            elif stat.S_ISREG(mode):
                content = path.read_bytes()
            tree[path.relative_to(root).as_posix()] = mode, content
    return tree
