"""Builds the sdist and the wheel (PEP 517). The wheel is this package with the library, runtime and Lua files in it.

make does the real work, and there is no extension module, so this needs no build tools from a registry.
"""

import base64
import hashlib
import os
import re
import shutil
import subprocess
import sysconfig
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
VERSION = re.findall(r'return "(.*)"', (CHECKOUT / "lua/stoker/internal/base/version.lua").read_text())[0]
NAME = f"stoker-{VERSION}"
TAG = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
INFORMATION = f"{NAME}.dist-info"
LICENCES = f"{INFORMATION}/licenses"

# The sdist is these parts of the checkout, each in its place, so that both are built in the same way.
SOURCE_FILES = ("LICENSE", "Makefile", "README.md")
SOURCE_FOLDERS = ("bin", "datasets", "embed", "include", "lua", "mk", "python", "runtime")
NOT_SOURCE = shutil.ignore_patterns(".*", "__pycache__", "dist", "tests", "*.whl")

METADATA = f"""\
Metadata-Version: 2.4
Name: stoker
Version: {VERSION}
Summary: A multithreaded data loader for vision training
Requires-Python: >=3.9
Provides-Extra: parquet
Requires-Dist: pyarrow; extra == "parquet"
"""

WHEEL = f"""\
Wheel-Version: 1.0
Generator: stoker
Root-Is-Purelib: false
Tag: {TAG}
"""


def files_under(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def metadata(licence_files: Iterable[str], other_licences: Iterable[str] = ()) -> str:
    expression = " AND ".join(sorted({"MIT", *other_licences}))
    return f"{METADATA}License-Expression: {expression}\n" + "".join(f"License-File: {it}\n" for it in licence_files)


def assemble(root: Path) -> None:
    """Lays out the wheel's files in `root`."""
    package = root / "stoker"
    shutil.copytree(CHECKOUT / "python/stoker", package, ignore=NOT_SOURCE)
    variables = [f"BUILD={os.environ.get('STOKER_BUILD', 'build')}", f"PREFIX={package / '_prefix'}", "DESTDIR="]
    subprocess.run(["make", "-C", CHECKOUT, f"-j{os.cpu_count() or 1}", "install-python", *variables], check=True)
    (root / LICENCES).mkdir(parents=True)
    shutil.copy(CHECKOUT / "LICENSE", root / LICENCES)


def pack(root: Path, destination: Path, other_licences: Iterable[str] = ()) -> Path:
    """Makes a wheel of `root` in the folder `destination`. `other_licences` are SPDX names."""
    (root / INFORMATION / "METADATA").write_text(metadata(files_under(root / LICENCES), other_licences))
    (root / INFORMATION / "WHEEL").write_text(WHEEL)
    path, record, lines = destination / f"{NAME}-{TAG}.whl", f"{INFORMATION}/RECORD", []
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as wheel:
        for name in files_under(root):
            content = (root / name).read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
            lines.append(f"{name},sha256={digest},{len(content)}\n")
            wheel.write(root / name, name)
        wheel.writestr(record, "".join(lines) + f"{record},,\n")
    return path


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    with tempfile.TemporaryDirectory() as folder:
        assemble(Path(folder))
        return pack(Path(folder), Path(wheel_directory)).name


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    path = Path(sdist_directory, f"{NAME}.tar.gz")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, NAME)
        for name in SOURCE_FOLDERS:
            shutil.copytree(CHECKOUT / name, root / name, ignore=NOT_SOURCE)
        for name in SOURCE_FILES:
            shutil.copy2(CHECKOUT / name, root)
        # Installers look for this file at the top, one folder above its place in the checkout.
        project = (CHECKOUT / "python/pyproject.toml").read_text()
        (root / "pyproject.toml").write_text(project.replace('backend-path = ["."]', 'backend-path = ["python"]'))
        # A wheel that holds other libraries adds their licences.
        (root / "PKG-INFO").write_text(metadata(["LICENSE"]) + "Dynamic: License-Expression\nDynamic: License-File\n")
        with tarfile.open(path, "w:gz") as archive:
            archive.add(root, NAME, filter=without_owner)
    return path.name
