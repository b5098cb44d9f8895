"""Builds the checkout above this folder, and puts its library, runtime and Lua files inside the package."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

CHECKOUT = Path(__file__).resolve().parent.parent
BUILD = os.environ.get("STOKER_BUILD", "build")


class BuildWithLibrary(build_py):
    def run(self) -> None:
        package = Path(self.build_lib, "stoker").resolve()
        shutil.rmtree(package, ignore_errors=True)
        super().run()
        variables = [f"BUILD={BUILD}", f"PREFIX={package / '_prefix'}", "DESTDIR="]
        subprocess.run(["make", "-C", CHECKOUT, f"-j{os.cpu_count() or 1}", "install-python", *variables], check=True)


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


class PlatformDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(
    version=re.findall(r'stoker\.version = "(.*)"', (CHECKOUT / "lua/stoker/init.lua").read_text())[0],
    distclass=PlatformDistribution,
    cmdclass={"build_py": BuildWithLibrary, "bdist_wheel": WheelForAnyPython},
)
