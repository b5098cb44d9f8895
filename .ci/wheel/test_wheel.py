"""Tests the wheel of `make wheel` against the ordinary one, made from the sdist. `.ci/run wheel` builds both."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
TOOLS, LIBRARIES = CHECKOUT / "build/wheel/tools", CHECKOUT / "build/wheel/libraries"
[WHEEL] = CHECKOUT.glob("build/wheel/dist/*.whl")
[ORDINARY_WHEEL] = CHECKOUT.glob("build/sdist/*.whl")

TIFF_COMPRESSIONS = ("lzw", "zip", "lzma", "zstd", "lerc", "jpeg", "webp")
OTHERS = ["cv2", "torchvision", "PIL.Image"]


def run(*command: object, **variables: object) -> str:
    """Runs a program with only these variables, so that no search path leads it to the checkout."""
    environment = {"PATH": "/usr/bin:/bin", **{name: str(value) for name, value in variables.items()}}
    words = [str(word) for word in command]
    return subprocess.run(words, env=environment, cwd="/", stdout=subprocess.PIPE, text=True, check=True).stdout


def install(wheel: Path, folder: Path) -> Path:
    run(sys.executable, "-m", "pip", "install", "--no-index", "--target", folder, wheel)
    return folder


def digests(python: object, inputs: Path, *modules: str, **variables: object) -> Any:
    return json.loads(run(python, inputs / "digests.py", inputs, *modules, **variables))


@pytest.fixture(scope="module")
def inputs(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("wheel") / "inputs"
    shutil.copytree(CHECKOUT / "spec/releases/0.1.0/inputs", folder)
    shutil.copytree(CHECKOUT / "spec/fixtures/pictures", folder / "pictures")
    for name in ("digests.py", "pictures.lua"):
        shutil.copy(HERE / name, folder)
    for path in list((folder / "mnist").iterdir()):
        path.with_suffix(".gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    run(LIBRARIES / "bin/ppm2tiff", folder / "pictures/rgb.ppm", folder / "plain.tif")
    for name in TIFF_COMPRESSIONS:
        run(LIBRARIES / "bin/tiffcp", "-c", name, "-r", 16, folder / "plain.tif", folder / f"pictures/{name}.tif")
    return folder


@pytest.fixture(scope="module")
def expected(inputs: Path, tmp_path_factory: pytest.TempPathFactory) -> Any:
    """What the ordinary build gives, with the system's libraries."""
    site = install(ORDINARY_WHEEL, tmp_path_factory.mktemp("ordinary"))
    return digests("/usr/bin/python3", inputs, PYTHONPATH=site)["stoker"]


@pytest.fixture(scope="module")
def site(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return install(WHEEL, tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="module")
def in_bare_debian(inputs: Path, tmp_path_factory: pytest.TempPathFactory) -> Any:
    """The words that run a command in a Debian that has the wheel and the inputs."""
    root = tmp_path_factory.mktemp("debian")
    run("tar", "--extract", "--no-same-owner", "--exclude=./dev/*", "-f", os.environ["BARE_DEBIAN"], "-C", root)
    shutil.copytree(inputs, root / "inputs")
    shutil.copy(WHEEL, root)
    enter = ["unshare", "--map-root-user", f"--root={root}"]
    assert not [*root.glob("usr/bin/*cc"), *root.glob("usr/bin/lua*")]
    assert not [it for it in root.glob("usr/lib/*/lib*") if re.match(r"lib(lua|jpeg|png|webp|tiff|gif|yajl)", it.name)]
    run(*enter, "pip", "install", "--no-index", "--break-system-packages", f"/{WHEEL.name}")
    yield enter
    shutil.rmtree(root)


def test_is_under_15_megabytes() -> None:
    assert WHEEL.stat().st_size < 15_000_000


def test_names_no_folder_of_the_build() -> None:
    with zipfile.ZipFile(WHEEL) as wheel:
        assert [name for name in wheel.namelist() if os.fsencode(CHECKOUT / "build") in wheel.read(name)] == []


def test_has_the_licence_of_each_library(site: Path) -> None:
    libraries = {re.split(r"[-.\d]", it.name)[1].lower() for it in site.rglob("libstoker-*")}
    assert libraries >= {"luajit", "jpeg", "png", "webp", "tiff", "gif", "z", "deflate", "expat", "yajl"}
    [information] = site.glob("*.dist-info")
    texts = re.findall(r"^License-File: (.*)", (information / "METADATA").read_text(), re.MULTILINE)
    assert all((information / "licenses" / text).stat().st_size > 500 for text in texts)
    packages = {"sharpyuv": "webp", "webpdemux": "webp", "z": "zlib"}
    assert [it for it in libraries if not any(packages.get(it, it) in text for text in texts)] == []


def test_the_ordinary_build_reads_every_input(expected: Any, inputs: Path) -> None:
    pictures = expected["pictures"]
    assert len(pictures) == len(list((inputs / "pictures").iterdir()))
    assert {pictures[f"{it}.tif"] for it in ("lzw", "zip", "lzma", "zstd", "lerc")} == {pictures["rgb.ppm"]}
    assert all(batches and all(batches) for batches in expected.values())


def test_runs_in_a_bare_debian(in_bare_debian: list[str], expected: Any) -> None:
    assert json.loads(run(*in_bare_debian, "python3", "/inputs/digests.py", "/inputs"))["stoker"] == expected


def test_says_what_to_do_about_a_video_file(in_bare_debian: list[str]) -> None:
    program = (
        "import stoker\n"
        "try: list(stoker.Loader('video', options={'root': '/inputs/videos', 'list': 'files.txt'}, batch_size=1))\n"
        "except stoker.Error as error: print(error)"
    )
    assert re.search(r"cat\.mkv.*wheel.*folder of frames.*pip install", run(*in_bare_debian, "python3", "-c", program))


def test_reads_urls_through_the_systems_libcurl(site: Path, inputs: Path, in_bare_debian: list[str]) -> None:
    program = (
        "import ctypes, stoker, sys\n"
        "def pixels(batch): return ctypes.string_at(batch['input'].data_ptr(), 3072).hex()\n"
        "try: print([*map(pixels, stoker.Loader('cifar', options={'root': sys.argv[1]}, batch_size=1, seed=1))])\n"
        "except stoker.Error as error: print(error)"
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=inputs)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/cifar10"
        here, there = (run("/usr/bin/python3", "-c", program, it, PYTHONPATH=site) for it in (inputs / "cifar10", url))
        without_libcurl = run(*in_bare_debian, "python3", "-c", program, url)
        server.shutdown()
    assert here.startswith("['")
    assert there == here
    assert "URLs need libcurl (the package libcurl4)" in without_libcurl


def test_runs_on_an_old_glibc(site: Path, inputs: Path, expected: Any, tmp_path: Path) -> None:
    [glibc] = TOOLS.glob("*/sysroot/lib64")
    python = shutil.copy(TOOLS / "bin/python", tmp_path)
    run(TOOLS / "bin/patchelf", "--set-interpreter", glibc / "ld-linux-x86-64.so.2", python)
    variables = {"LD_LIBRARY_PATH": f"{glibc}:{TOOLS}/lib", "PYTHONHOME": TOOLS, "PYTHONPATH": site}
    assert run(python, "-c", "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))", **variables) == "glibc 2.17\n"
    assert digests(python, inputs, **variables)["stoker"] == expected


def crossing_symbols(log: Path, site: Path) -> set[str]:
    """From the dynamic linker's log, the symbols that join the wheel to anything but Python, C and C++ themselves."""
    binding = re.compile(r"binding file (\S+) \[\d+\] to (\S+) \[\d+\]: \w+ symbol `(.*)")
    inside: set[str] = set()
    crossing: set[str] = set()
    for path in log.parent.glob(f"{log.name}.*"):
        with path.open() as lines:
            for user, owner, symbol in (it for line in lines if str(site) in line for it in binding.findall(line)):
                (inside if str(site) in user and str(site) in owner else crossing).add(symbol)
        path.unlink()
    assert any("jpeg_read_header" in symbol for symbol in inside)
    return {symbol for symbol in crossing if not re.search(r"^Py|\[(GLIBC|GLIBCXX|GCC|CXXABI)_", symbol)}


@pytest.mark.parametrize("modules", [["stoker", *OTHERS], [*OTHERS, "stoker"]], ids=["first", "last"])
def test_runs_beside_others(modules: list[str], site: Path, inputs: Path, expected: Any, tmp_path: Path) -> None:
    log = tmp_path / "bindings"
    variables = {"PYTHONPATH": site, "LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": log}
    results = digests(os.environ["TORCH_PYTHON"], inputs, *modules, **variables)
    assert results["stoker"] == expected
    assert [set(shapes) for shapes in results["others"]] == [set(OTHERS)] * 3 + [{"cv2", "PIL.Image"}]
    assert all(shape == [21, 37] for shapes in results["others"] for shape in shapes.values())
    assert crossing_symbols(log, site) == set()


def test_takes_nothing_from_global_libraries(site: Path, inputs: Path, expected: Any, tmp_path: Path) -> None:
    names = "jpeg png16 webp webpdemux tiff gif z deflate expat yajl"
    preload, log = " ".join(f"lib{name}.so" for name in names.split()), tmp_path / "bindings"
    variables = {"LD_PRELOAD": preload, "LD_BIND_NOW": 1, "LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": log}
    assert digests("/usr/bin/python3", inputs, PYTHONPATH=site, **variables)["stoker"] == expected
    assert crossing_symbols(log, site) == set()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"files": []}, "libgif.so.7 has no licence: it is from no package"),
        ({"extracted_package_dir": "/absent"}, "libgif.so.7 has no licence in /absent"),
        ({"license": None}, "libgif.so.7 is unknown, which is not known to be permissive"),
        ({"license": "MIT AND GPL-2.0-or-later"}, "GPL-2.0-or-later, which is not known to be permissive"),
    ],
)
def test_a_library_needs_a_permissive_licence(
    change: dict[str, object], message: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.syspath_prepend(CHECKOUT / "python")
    from wheel_bundler import BundleError, copy_licence

    [record] = LIBRARIES.glob("conda-meta/giflib-*.json")
    (tmp_path / "conda-meta").mkdir()
    (tmp_path / "conda-meta" / record.name).write_text(json.dumps({**json.loads(record.read_text()), **change}))
    with pytest.raises(BundleError, match=re.escape(message)):
        copy_licence("libgif.so.7", tmp_path, tmp_path / "licences")
