"""Builds the wheel (PEP 517): this package, with the checkout's library, runtime and Lua files inside it.

make does the real work, and there is no extension module, so this needs no build tools from a registry.
"""

import base64
import hashlib
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent

METADATA = """\
Metadata-Version: 2.1
Name: stoker
Version: {version}
Summary: A multithreaded data loader for vision training
License: MIT
Requires-Python: >=3.9
"""

WHEEL = """\
Wheel-Version: 1.0
Generator: stoker
Root-Is-Purelib: false
Tag: {tag}
"""


def assemble_package(package: Path) -> None:
    shutil.copytree(CHECKOUT / "python/stoker", package, ignore=shutil.ignore_patterns("__pycache__"))
    variables = [f"BUILD={os.environ.get('STOKER_BUILD', 'build')}", f"PREFIX={package / '_prefix'}", "DESTDIR="]
    subprocess.run(["make", "-C", CHECKOUT, f"-j{os.cpu_count() or 1}", "install-python", *variables], check=True)


def pack(root: Path, record: str, destination: Path) -> None:
    lines = []
    with zipfile.ZipFile(destination, "w", zipfile.ZIP_DEFLATED) as wheel:
        for path in sorted(filter(Path.is_file, root.rglob("*"))):
            content, name = path.read_bytes(), path.relative_to(root).as_posix()
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
            lines.append(f"{name},sha256={digest},{len(content)}\n")
            wheel.write(path, name)
        wheel.writestr(record, "".join(lines) + f"{record},,\n")


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    version = re.findall(r'return "(.*)"', (CHECKOUT / "lua/stoker/internal/base/version.lua").read_text())[0]
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    name = f"stoker-{version}-{tag}.whl"
    with tempfile.TemporaryDirectory() as folder:
        assemble_package(Path(folder, "stoker"))
        information = Path(folder, f"stoker-{version}.dist-info")
        information.mkdir()
        (information / "METADATA").write_text(METADATA.format(version=version))
        (information / "WHEEL").write_text(WHEEL.format(tag=tag))
        shutil.copy(CHECKOUT / "LICENSE", information)
        pack(Path(folder), f"{information.name}/RECORD", Path(wheel_directory, name))
    return name
