"""Packages the frozen app in each operating system's installer format."""

import os
import platform
import shutil
import subprocess
import sys
import tarfile
from importlib.metadata import metadata
from pathlib import Path

from leanchat.system.qt_libraries import COMMON_LIBRARIES, WAYLAND_LIBRARIES, X11_LIBRARIES

HERE = Path(__file__).parent
METADATA = metadata("leanchat")
STEM = f"leanchat-{METADATA['Version']}"


def make_installers(build: Path, dist: Path) -> list[Path]:
    builders = {
        "linux": [create_archive, create_deb],
        "win32": [create_windows_installer],
        "darwin": [create_disk_image],
    }
    if not shutil.which("dpkg-deb"):
        builders["linux"].remove(create_deb)
    return [create(build, dist) for create in builders[sys.platform]]


def create_archive(build: Path, dist: Path) -> Path:
    def remove_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
        return entry

    target = dist / f"{STEM}-linux-{platform.machine()}.tar.gz"
    with tarfile.open(target, "w:gz", compresslevel=6) as tar:
        tar.add(build / "frozen" / "leanchat", "leanchat", filter=remove_owner)
        for extra in (HERE / "leanchat.desktop", build / "leanchat.svg"):
            tar.add(extra, f"leanchat/{extra.name}", filter=remove_owner)
    return target


def create_deb(build: Path, dist: Path) -> Path:
    os.umask(0o022)
    root = build / "deb"
    shutil.copytree(build / "frozen" / "leanchat", root / "opt" / "leanchat", symlinks=True)
    for source, destination in (
        (HERE / "leanchat.desktop", "applications/leanchat.desktop"),
        (build / "leanchat.svg", "icons/hicolor/scalable/apps/leanchat.svg"),
        (HERE / "apparmor-profile", "leanchat/apparmor-profile"),
        (HERE.parent / "LICENSE", "doc/leanchat/copyright"),
        (build / "THIRD-PARTY-LICENCES.txt", "doc/leanchat/THIRD-PARTY-LICENCES.txt"),
    ):
        (root / "usr/share" / destination).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, root / "usr/share" / destination)
    (root / "usr/bin").mkdir()
    (root / "usr/bin/leanchat").symlink_to("/opt/leanchat/leanchat")

    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    qt = [library.apt for library in COMMON_LIBRARIES + X11_LIBRARIES + WAYLAND_LIBRARIES]
    libc = f"libc6 (>= {platform.libc_ver()[1]})"
    other_dependencies = [
        "bubblewrap",
        "ca-certificates",
        "libgomp1",
        "libstdc++6",
        "libzstd1",
        "zlib1g",
    ]
    control = {
        "Package": "leanchat",
        "Version": METADATA["Version"],
        "Architecture": architecture,
        "Maintainer": "The Leanchat project",
        "Installed-Size": sum(path.lstat().st_size for path in root.rglob("*")) // 1024,
        "Depends": ", ".join([libc, *other_dependencies, *qt]),
        "Recommends": "gnome-keyring | kwallet6 | keepassxc, fonts-inter, libnotify-bin, xdg-utils",
        "Section": "net",
        "Priority": "optional",
        "Description": METADATA["Summary"],
    }
    (root / "DEBIAN").mkdir()
    (root / "DEBIAN/control").write_text("".join(f"{k}: {v}\n" for k, v in control.items()))
    for name in ("postinst", "prerm"):
        shutil.copyfile(HERE / f"deb-{name}.sh", root / "DEBIAN" / name)
        (root / "DEBIAN" / name).chmod(0o755)
    target = dist / f"leanchat_{METADATA['Version']}_{architecture}.deb"
    _run_command("dpkg-deb", "--root-owner-group", "-Zxz", "-z1", "--build", root, target)
    return target


def create_windows_installer(build: Path, dist: Path) -> Path:
    target = dist / f"{STEM}-windows-setup.exe"
    default_makensis = Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS", "makensis.exe")
    names = {
        "OUTPUT": target,
        "VERSION": METADATA["Version"],
        "ICON": build / "leanchat.ico",
        "FILES": build / "frozen" / "leanchat" / "*",
    }
    defines = [f"-D{name}={value}" for name, value in names.items()]
    _run_command(
        shutil.which("makensis") or default_makensis, "-V2", "-WX", *defines, HERE / "windows.nsi"
    )
    return target


def create_disk_image(build: Path, dist: Path) -> Path:
    image_directory = build / "image"
    _run_command("ditto", build / "frozen" / "Leanchat.app", image_directory / "Leanchat.app")
    (image_directory / "Applications").symlink_to("/Applications")
    target = dist / f"{STEM}-macos-{platform.machine()}.dmg"
    options = ["-volname", "Leanchat", "-format", "UDZO", "-ov"]
    _run_command("hdiutil", "create", *options, "-srcfolder", image_directory, target)
    return target


def _run_command(*command: str | Path) -> None:
    subprocess.run(command, check=True)
