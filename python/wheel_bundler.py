"""Builds a wheel that holds the libraries it links, with their licences. `make wheel` runs this.

usage: wheel_bundler.py CONDA_PREFIX OUTPUT_FOLDER

auditwheel's own bundling is not enough. It leaves zlib and expat to the system, and it renames files but not symbols,
so a libjpeg or zlib that is global in the process would still take our calls.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import wheel_builder

# Every manylinux system has these, and a process must have only one of each.
SYSTEM = {"libc", "libdl", "libgcc_s", "libm", "libpthread", "librt", "libstdc++"}

# SPDX names of the licences that ask no more than a notice.
PERMISSIVE = {
    *("0BSD", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "HPND", "IJG", "ISC", "MIT", "Zlib"),
    *("libpng-2.0", "libtiff", "zlib-acknowledgement"),
}


class BundleError(Exception):
    pass


def run(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def needed_by(binary: Path) -> list[str]:
    names = run("patchelf", "--print-needed", binary).split()
    return [name for name in names if name.split(".")[0] not in SYSTEM and not name.startswith("ld-linux")]


def linked_libraries(binaries: list[Path], prefix: Path) -> list[str]:
    """The names of the libraries that the binaries need, directly or through each other."""
    found: set[str] = set()
    waiting = list(binaries)
    while waiting:
        binary = waiting.pop()
        for name in set(needed_by(binary)) - found:
            if not (prefix / "lib" / name).exists():
                raise BundleError(f"{binary.name} needs {name}, which is not in {prefix}/lib")
            found.add(name)
            waiting.append(prefix / "lib" / name)
    return sorted(found)


def package_of(library: str, prefix: Path) -> dict[str, Any]:
    for record in (prefix / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        if f"lib/{library}" in package["files"]:
            return package
    raise BundleError(f"{library} has no licence: it is from no package in {prefix}")


def copy_licence(library: str, prefix: Path, destination: Path) -> list[str]:
    """Copies the licence texts of the library's package, and returns their SPDX names."""
    package = package_of(library, prefix)
    names = (package.get("license") or "unknown").split(" AND ")
    if not PERMISSIVE.issuperset(names):
        raise BundleError(f"the licence of {library} is {' AND '.join(names)}, which is not known to be permissive")
    texts = Path(package["extracted_package_dir"], "info/licenses")
    if not wheel_builder.files_under(texts):
        raise BundleError(f"{library} has no licence in {texts}. If that cache was cleaned, delete {prefix}")
    shutil.copytree(texts, destination / f"{package['name']}-{package['version']}", dirs_exist_ok=True)
    return names


def exported_by(library: Path) -> set[str]:
    lines = run("nm", "--dynamic", "--defined-only", "--format=posix", library).splitlines()
    # Absolute symbols are only the names of versions.
    return {name.split("@")[0] for name, kind, *_ in map(str.split, lines) if kind != "A"}


def private_name(library: str) -> str:
    return "libstoker-" + library.removeprefix("lib")


def bundle(libraries: list[str], prefix: Path, binaries: list[Path], folder: Path) -> None:
    """Copies the libraries into `folder`, under names of files and symbols that nothing else in a process has."""
    copies = [Path(shutil.copy(prefix / "lib" / name, folder / private_name(name))) for name in libraries]
    for copy in copies:
        run("patchelf", "--set-soname", copy.name, copy)
    # Lua's API keeps its names, since the C modules that a script requires look for them.
    symbols = {symbol for copy in copies if "luajit" not in copy.name for symbol in exported_by(copy)}
    with tempfile.NamedTemporaryFile("w") as renames:
        renames.writelines(f"{symbol} stoker_bundled_{symbol}\n" for symbol in sorted(symbols))
        renames.flush()
        for binary in binaries + copies:
            for name in needed_by(binary):
                run("patchelf", "--replace-needed", name, private_name(name), binary)
            run("patchelf", "--rename-dynamic-symbols", renames.name, binary)
            # Unlike RUNPATH, RPATH lets the program's own path count too. A conda Python thus loads its own
            # libstdc++, and not an older one of the system, on which PyTorch would then fail.
            way_up = "/.." * len(binary.parent.relative_to(folder).parts)
            run("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN{way_up}", binary)


def build(prefix: Path, destination: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        wheel_builder.assemble(root)
        folder = root / "stoker/_prefix/lib"
        binaries = sorted(folder.rglob("*.so*"))
        libraries = linked_libraries(binaries, prefix)
        licences = [name for it in libraries for name in copy_licence(it, prefix, root / wheel_builder.LICENCES)]
        bundle(libraries, prefix, binaries, folder)
        wheel_builder.pack(root, destination, licences)


if __name__ == "__main__":
    try:
        build(Path(sys.argv[1]), Path(sys.argv[2]))
    except BundleError as error:
        sys.exit(f"cannot bundle the wheel's libraries: {error}")
