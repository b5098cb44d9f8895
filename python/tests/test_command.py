"""`python -m stoker`. Its shards are read back with webdataset's reader and with the loader."""

import datetime
import io
import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import stoker
import webdataset
from PIL import Image

FILE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
CLASSES = ["zebra", "café au lait", "ant, emmet"]
FEATURES = {"image": {"_type": "Image"}, "label": {"_type": "ClassLabel", "names": CLASSES}}


def picture(shade, kind="PNG"):
    encoded = io.BytesIO()
    Image.new("RGB", (12, 10), (shade, 0, 0)).save(encoded, kind)
    return encoded.getvalue()


def images(contents, path=None):
    return pa.array([{"bytes": content, "path": path} for content in contents], FILE)


def save(path, columns, features=None):
    """As the `datasets` library saves a table."""
    metadata = {"huggingface": json.dumps({"info": {"features": features}})} if features else None
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns, metadata=metadata), path, row_group_size=3)
    return path


def save_shades(path, shades, features=FEATURES):
    return save(path, {"image": images(map(picture, shades)), "label": [it % 3 for it in shades]}, features)


def run(*words, status=0):
    result = subprocess.run([sys.executable, "-m", "stoker", *map(str, words)], capture_output=True, text=True)
    assert result.returncode == status and "Traceback" not in result.stderr, result.stderr
    return result.stdout + result.stderr


def samples(folder, split):
    paths = [str(path) for path in sorted(folder.glob(f"{split}-*.tar"))]
    found = webdataset.WebDataset(paths, shardshuffle=False)
    return [{key: value for key, value in it.items() if key == "__key__" or key[0] != "_"} for it in found]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out" / "shards"


def test_a_set_gives_its_pictures_and_labels_to_the_loader(tmp_path, out):
    for part in range(11):
        save_shades(tmp_path / f"set/data/train-{part}-of-11-5a1c.parquet", range(7 * part, 7 * part + 7))
    save_shades(tmp_path / "set/data/validation-00000-of-00002.parquet", [200])
    (tmp_path / "set/data/._train-0-of-11-5a1c.parquet").write_text("litter")
    said = run("parquet", tmp_path / "set", "--output", out, "--shard-megabytes", 0.05)
    assert f"Wrote 77 of 77 rows to {out}/train-{{000000..000003}}.tar" in said
    assert "is one of 2 files, and only 1 of them were found" in said
    assert [path.name for path in out.parent.iterdir()] == ["shards"]
    for split, shades in {"train": list(range(77)), "validation": [200]}.items():
        options = {"root": out, "size": 8, "normalize": False, "manifest": out / "stoker.manifest"}
        with stoker.Loader("shards", options=options, split=split, shuffle=False, batch_size=100) as loader:
            assert loader.attribute("classes") == CLASSES
            (batch,) = loader
            assert np.asarray(batch["target"]).tolist() == [it % 3 for it in shades]
        assert [it["png"] for it in samples(out, split)] == [picture(it) for it in shades]


def test_every_column_is_kept(tmp_path, out):
    columns = {
        "Seg Map": images([picture(1), None]),
        "image": images([picture(2, "JPEG"), picture(3, "WEBP")], "wrong.png"),
        "label": [2, -1],
        "caption": ["été", None],
        "objects": [{"bbox": [[1.5, float("nan")]]}, {"bbox": []}],
        "taken": [datetime.date(2020, 1, 2), None],
        "raw": [b"\0\1", b""],
        "secret": ["a", "b"],
    }
    source = save(tmp_path / "default/partial-test/0000.parquet", columns, {**FEATURES, "Seg Map": {"_type": "Image"}})
    assert "1 of them without a label" in run("parquet", source, "--output", out, "--drop", "secret")
    first, second = samples(out, "test")
    assert json.loads(first.pop("json")) == {
        "caption": "été",
        "objects": {"bbox": [[1.5, None]]},
        "taken": "2020-01-02",
    }
    assert first == {
        "__key__": "00000000",
        "jpg": picture(2, "JPEG"),
        "cls": b"2",
        "seg_map.png": picture(1),
        "raw.bin": b"\0\1",
    }
    assert sorted(second) == ["__key__", "json", "raw.bin", "webp"]


def test_labels_that_are_text_have_one_numbering_for_all_splits(tmp_path, out):
    save(tmp_path / "set/train.parquet", {"jpg": [picture(1)] * 2, "kind": ["owl", "cat"]})
    save(tmp_path / "set/test.parquet", {"jpg": [picture(1)] * 2, "kind": pa.array(["owl", "dog"]).dictionary_encode()})
    run("parquet", tmp_path / "set", "--output", out, "--label", "kind")
    assert (out / "classes.txt").read_text() == "cat\ndog\nowl\n"
    assert [it["cls"] for split in ("train", "test") for it in samples(out, split)] == [b"2", b"0", b"2", b"1"]


@pytest.mark.parametrize(
    ("image", "label", "cause"),
    [
        (None, 0, "its 'image' is empty"),
        ({"bytes": None, "path": "a.jpg"}, 0, "path in place of its bytes"),
        ({"bytes": b"<html>", "path": None}, 0, "in no known format"),
        ({"bytes": picture(1), "path": None}, 3, "is 3, but there are only 3 classes"),
    ],
)
def test_a_bad_row_is_named_or_skipped(tmp_path, out, image, label, cause):
    good = {"bytes": picture(0), "path": None}
    columns = {"image": pa.array([good, image, good], FILE), "label": [0, label, 2]}
    source = save(tmp_path / "train.parquet", columns, FEATURES)
    said = run("parquet", source, "--output", out, status=1)
    assert f"{source}: row 1: " in said and cause in said
    assert list(out.parent.iterdir()) == []
    assert "Wrote 2 of 3 rows" in run("parquet", source, "--output", out, "--on-error", "skip")
    assert [(it["__key__"], it["cls"]) for it in samples(out, "train")] == [("00000000", b"0"), ("00000002", b"2")]


def test_what_is_ambiguous_or_unreadable_is_refused(tmp_path, out):
    def refusal(*words):
        said = run("parquet", *words, "--output", out, status=1)
        assert not out.exists()
        return said

    one = save_shades(tmp_path / "set/a/train-0.parquet", [1])
    save_shades(tmp_path / "set/b/train-0.parquet", [1], {"label": {"_type": "ClassLabel", "names": CLASSES[::-1]}})
    assert "different configurations" in refusal(tmp_path / "set")
    assert "have different classes" in refusal(tmp_path / "set", "--split", "train")
    assert "it has no column 'lable', only image, label" in refusal(one, "--label", "lable")
    assert "cannot be the name of a split" in refusal(one, "--split", "../x")

    two = {"img": images([picture(1)]), "fine": [0], "coarse": [0], "frames": [[b"a"]]}
    source = save(tmp_path / "two.parquet", two, {"fine": FEATURES["label"], "coarse": FEATURES["label"]})
    assert "the labels fine, coarse; choose one with --label" in refusal(source)
    assert "'frames' has bytes inside" in refusal(source, "--label", "fine")
    assert "none of its columns holds pictures" in refusal(save(tmp_path / "urls.parquet", {"url": ["a"]}))

    source.write_bytes(one.read_bytes()[:-9])
    assert f"{source}: Parquet magic bytes not found" in refusal(source)
    source.write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "Git LFS pointer" in refusal(source)
    assert "No such file" in refusal(tmp_path / "missing.parquet")
    assert "exists; give --output a new folder" in run("parquet", one, "--output", tmp_path, status=1)


def test_the_same_set_gives_the_same_shards_and_index_gives_their_manifest(tmp_path, out):
    source = save_shades(tmp_path / "train.parquet", range(5))
    for folder in (out, tmp_path / "again"):
        run("parquet", source, "--output", folder)
    (out / "stoker.manifest").unlink()
    assert run("index", out) == f"Wrote {out}/stoker.manifest: 5 samples in 1 shard\n"
    for path in (tmp_path / "again").iterdir():
        assert (out / path.name).read_bytes() == path.read_bytes()
    (out / "train-000000.tar").write_text("no")
    assert run("index", out, status=1).startswith(f"stoker: {out}/train-000000.tar: not a tar archive")
