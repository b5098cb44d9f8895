"""Holds the package to the names, signatures and results of each release in spec/releases."""

import json
import runpy
from operator import attrgetter
from pathlib import Path

import pytest
import stoker
from public_names import describe

RELEASES = Path(__file__).resolve().parents[2] / "spec/releases"
RECORDS = sorted(RELEASES.glob("*/recorded/python.json"))
NAMES = [
    pytest.param(name, was, id=f"{record.parts[-3]}-{name}")
    for record in RECORDS
    for name, was in json.loads(record.read_text()).items()
]


def check_parameters(old, new):
    positions = {parameter["name"]: position for position, parameter in enumerate(new)}
    for position, was in enumerate(old):
        if was["kind"].startswith("VAR_"):
            assert was["kind"] in [parameter["kind"] for parameter in new]
            continue
        now = new[positions[was["name"]]]
        assert was["default"] in (None, now["default"])
        if was["kind"] != "KEYWORD_ONLY":
            assert (positions[was["name"]], now["kind"]) == (position, was["kind"])
    required = {it["name"] for it in new if it["default"] is None and not it["kind"].startswith("VAR_")}
    assert required <= {parameter["name"] for parameter in old}


def test_a_release_is_recorded():
    assert NAMES


@pytest.mark.parametrize(("name", "was"), NAMES)
def test_a_released_name_is_kept(name, was):
    now = describe(attrgetter(name)(stoker))
    assert now.keys() == was.keys()
    assert set(was.get("bases", [])) <= set(now.get("bases", []))
    check_parameters(was.get("parameters", []), now.get("parameters", []))


@pytest.mark.parametrize("client", sorted(RELEASES.glob("*/client.py")), ids=lambda path: path.parent.name)
def test_a_program_written_against_a_release_keeps_its_results(client):
    assert runpy.run_path(str(client))["results"]() == json.loads((client.parent / "recorded/client.json").read_text())
