import re

from PIL import Image
from support import CHECKOUT, run_python


def torchrun(*arguments):
    output = run_python(CHECKOUT / "examples/train_torchvision.py", "--size=32", "--batch-size=4", *arguments, ranks=2)
    return re.findall(r"epoch (\d+): loss \S+, \d+ of (\d+) right", output)


def draw_photos(root):
    for split, count in (("train", 6), ("val", 3)):
        for colour in ("red", "green", "blue"):
            folder = root / split / colour
            folder.mkdir(parents=True)
            for number in range(count):
                Image.new("RGB", (48, 40), colour).save(folder / f"{number}.jpg")


def test_trains_on_two_ranks_and_resumes(tmp_path):
    draw_photos(tmp_path)
    arguments = (tmp_path, f"--checkpoint={tmp_path}/checkpoint.pt")
    assert torchrun(*arguments, "--epochs=1") == [("0", "9")]  # Ten were loaded, one of them as padding.
    assert torchrun(*arguments, "--epochs=2") == [("1", "9")]


def test_the_manuals_code_runs(tmp_path):
    draw_photos(tmp_path / "photos")
    blocks = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/python.md").read_text(), re.S)
    names = [re.match(r"# (\w+\.py)\n", block)[1] for block in blocks]
    for name, block in zip(names, blocks):
        (tmp_path / name).write_text(block)
    outputs = {name: run_python(name, ranks=2 if "accelerate" in name else None, folder=tmp_path) for name in names[1:]}
    assert {name: output.splitlines()[-1].strip() for name, output in outputs.items()} == {
        "plain.py": "evaluated 9",
        "with_lightning.py": "evaluated 9",
        "with_accelerate.py": "evaluated 9",
        "look.py": "(3, 48, 64)",
        "own_script.py": "0",
    }
    assert Image.open(tmp_path / "sheet.png").format == "PNG"
