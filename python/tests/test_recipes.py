"""Changing and inspecting a recipe without Lua."""

import inspect
import io
import pickle
import re
import warnings

import numpy
import pytest
import stoker
import torch
from PIL import Image
from stoker import transforms as T
from support import CHECKOUT, SCRIPT
from torchvision import tv_tensors
from torchvision.transforms import v2

NOT_TRANSFORMS = {"AutoAugmentPolicy", "InterpolationMode", "Transform"}
OURS_ALONE = NOT_TRANSFORMS | {"Letterbox", "MixUpOrCutMix", "On", "ResizeToCover", "UniformNoise"}
OURS_ALONE |= {"CropAround", "Lighting", "RandomBlur", "RandomGaussianNoise", "RandomPoissonNoise"}
CHANGES_OF_TYPE = {"PILToTensor", "ToImage", "ToPILImage", "ToPureTensor"}
FURTHER_PARAMETERS = {
    "CutMix": ["label_smoothing", "label_base"],
    "MixUp": ["label_smoothing", "label_base"],
    "RandAugment": ["config"],
    "RandomCrop": ["cat_max_ratio", "ignore_index", "mask_key"],
    "RandomErasing": ["mode", "count"],
}
BIRDS = re.search(r"```lua\n(-- birds.lua.*?)```", (CHECKOUT / "README.md").read_text(), re.S)[1]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder, noise = tmp_path_factory.mktemp("photos"), numpy.random.default_rng(1)
    for name in ("cat", "dog"):
        (folder / name).mkdir()
        for number in range(3):
            Image.fromarray(noise.integers(0, 256, (40, 60, 3), numpy.uint8)).save(folder / name / f"{number}.png")
    return folder


def open_photos(root, transform, **settings):
    options = {"root": root, "index_cache": False}
    return stoker.Loader("imagefolder", options=options, transform=transform, framework="torch", **settings)


@pytest.mark.parametrize("name", sorted(set(T.__all__) - OURS_ALONE))
def test_has_torchvisions_signature(name):
    ours, theirs = (inspect.signature(getattr(module, name)).parameters for module in (T, v2))
    assert list(ours) == list(theirs) + FURTHER_PARAMETERS.get(name, [])
    for key, parameter in theirs.items():
        if key != "size":  # Under multiscale, ours may be left out.
            default = "float32" if parameter.default is torch.float32 else parameter.default
            assert ours[key].default == getattr(default, "value", default)


def test_has_every_transform_of_torchvision():
    theirs = {name for name, value in vars(v2).items() if isinstance(value, type) and issubclass(value, v2.Transform)}
    assert theirs - set(T.__all__) == CHANGES_OF_TYPE | {"Lambda"}  # Lua has Lambda.
    for name in CHANGES_OF_TYPE:
        with pytest.raises(AttributeError, match="leave it out"):
            getattr(T, name)


def test_has_every_transform_of_the_library():
    source = """local T, names = require("stoker").transforms, {}
        for name in pairs(T) do names[#names + 1] = name end
        return { names = names, size = function() return 1 end, get = function() return {} end }"""
    names = stoker.Loader.from_source(source).attribute("names")
    assert set(names) - {"Joint", "Lambda"} == set(T.__all__) - NOT_TRANSFORMS


@pytest.mark.filterwarnings("ignore:The transform `ToTensor")
@pytest.mark.parametrize(
    "recipe",
    [
        lambda T: [T.Resize(24), T.CenterCrop((20, 22))],
        lambda T: [T.Resize((30, 20), interpolation=v2.InterpolationMode.BICUBIC, antialias=True), T.Grayscale(3)],
        lambda T: [T.Resize(32, Image.NEAREST), T.RandomApply([T.Pad([1, 2], padding_mode="reflect")], p=1)],
        lambda T: [T.RandomChoice([T.RandomVerticalFlip(1), T.CenterCrop(4)], p=[1, 0]), T.RandomCrop((40, 60))],
        lambda T: [T.ToTensor(), T.Resize(16, T.InterpolationMode.BILINEAR, antialias=False)],
        lambda T: [T.Resize(None, T.InterpolationMode.LANCZOS, max_size=50)],
        lambda T: [T.ScaleJitter((70, 30), (1.3, 1.3), Image.HAMMING), T.RandomShortestSize(50, 64, Image.BOX)],
        lambda T: [T.RandomResize(25, 26), T.Pad((-3, 2), fill={Image.Image: (1, 2, 3), tv_tensors.Mask: 9})],
        lambda T: [T.RandomEqualize(1), T.RandomSolarize(100, 1), T.RandomPosterize(5, 1), T.RGB(), T.Identity()],
        lambda T: [T.JPEG(30), T.RandomAdjustSharpness(2, 1)],
        lambda T: [T.ToTensor(), T.ToDtype(torch.uint8, scale=True), T.RandomInvert(1), T.ConvertImageDtype()],
    ],
)
def test_a_recipe_gives_torchvisions_pixels(root, recipe):
    def whole(module):
        return module.Compose(
            [*recipe(module), module.ToTensor(), module.Normalize([0.5] * 3, (0.25,) * 3, inplace=True)]
        )

    loader = open_photos(root, pickle.loads(pickle.dumps(whole(T))), shuffle=False, batch_size=6)
    expected = torch.stack([whole(v2)(Image.open(path)) for path in sorted(root.glob("*/*.png"))])
    torch.testing.assert_close(next(iter(loader))["input"], expected, atol=1.01 / 255 / 0.25, rtol=0)


def test_a_description_draws_as_the_same_recipe_in_lua(root):
    steps = [T.RandomResizedCrop(224), T.On("input", T.RandomHorizontalFlip()), T.Normalize(0.45, 0.225)]
    written = stoker.Loader.from_source(BIRDS, options={"root": root}, batch_size=6, framework="torch")
    assert torch.equal(next(iter(open_photos(root, steps, batch_size=6)))["input"], next(iter(written))["input"])


@pytest.mark.parametrize(
    "make",
    [
        lambda root: T.Compose([T.Resize(8), lambda image: image]),
        lambda root: T.RandomApply([v2.ColorJitter()]),
        lambda root: T.On("input", abs),
        lambda root: open_photos(root, v2.Compose([v2.Resize(8)])),
        lambda root: open_photos(root, [T.Resize(8), print]),
    ],
)
def test_python_code_is_refused_with_the_way_out(root, make):
    with pytest.raises(TypeError, match=r"is Python code.*stoker\.transforms.*training loop.*from_source"):
        make(root)


def test_policies_take_torchvisions_enumerations_and_timms_strings(root):
    def pixels(step):
        return next(iter(open_photos(root, step, batch_size=6)))["input"]

    config = "rand-m9-n9-mstd0.5-inc1"
    assert torch.equal(pixels(T.RandAugment(config)), pixels({"name": "RandAugment", "config": config}))
    assert not torch.equal(pixels(T.RandAugment(config)), pixels(T.RandAugment(config, interpolation="nearest")))
    assert torch.equal(pixels(T.AutoAugment(v2.AutoAugmentPolicy.SVHN)), pixels(T.AutoAugment("svhn")))


def test_a_batch_is_mixed_with_labels_from_zero(root):
    plain = next(iter(open_photos(root, T.ToTensor(), batch_size=6)))
    mixed = next(iter(open_photos(root, T.ToTensor(), batch_size=6, postprocess=T.MixUp(num_classes=2))))
    labels = torch.nn.functional.one_hot(plain["target"]).float()
    share = (mixed["target"] - labels).abs().max()
    assert share > 0
    torch.testing.assert_close(mixed["target"], labels.lerp(labels.roll(1, 0), share))
    torch.testing.assert_close(mixed["input"], plain["input"].lerp(plain["input"].roll(1, 0), share))


def test_mistakes_name_their_transform(root):
    with pytest.raises(TypeError, match=r"Resize: .*'sise'"):
        T.Resize(sise=8)
    with pytest.raises(TypeError, match=r"write ToTensor\(...\)"):
        T.Compose([T.ToTensor])
    with pytest.raises(TypeError, match="only describes a step"):
        T.Resize(8)(torch.zeros(3, 9, 9))
    with pytest.raises(stoker.Error, match="Resize: size"):
        open_photos(root, T.Resize(-1))


def test_a_sample_is_what_its_epoch_gives_and_disturbs_no_iteration(root):
    loader = open_photos(root, [T.RandomCrop(8), T.ToTensor()], batch_size=2)
    loader.set_epoch(3)
    for batch in loader:
        for row, index in enumerate(batch.info.indices):
            sample = loader.sample(index, epoch=3)
            assert torch.equal(sample["input"], batch["input"][row])
            assert sample["target"] == index // 3
    assert loader.stats()["samples"] == 6
    with pytest.raises(IndexError, match="no sample 6: the dataset has 6"):
        loader.sample(6)


def test_a_preview_shows_the_samples_in_any_layout(root, tmp_path):
    loader = open_photos(root, [], shuffle=False)
    iterator = iter(loader)
    next(iterator)
    sheet = loader.preview(3, side=60)
    assert [batch.info.indices for batch in iterator] == [[index] for index in range(1, 6)]
    pixels = Image.open(io.BytesIO(sheet._repr_png_())).convert("RGB").tobytes()
    rows = [Image.open(path).crop((0, 20, 60, 21)).tobytes() for path in sorted(root.glob("*/*.png"))]
    assert [row in pixels for row in rows] == [True] * 3 + [False] * 3
    open_photos(root, [], shuffle=False, batch_size=2, channels_last=True).preview(3, side=60).save(tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes() == sheet.png


def test_source_is_named_in_errors():
    with pytest.raises(stoker.Error, match="mine:2:"):
        stoker.Loader.from_source("local a = 1\nlocal b = a.b.c", name="mine")
    assert len(stoker.torch.DataLoader.from_source(SCRIPT.read_text(), batch_size=4)) == 3


def labels_of(source, root):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        loader = stoker.Loader.from_source(source, options={"root": root}, batch_size=6, framework="numpy")
    return set(next(iter(loader))["target"].tolist()), [str(warning.message) for warning in caught]


def test_the_readmes_script_counts_labels_from_zero(root):
    assert labels_of(BIRDS, root) == ({0, 1}, [])


def test_a_script_that_leaves_labels_from_one_keeps_them_and_is_told(root):
    labels, (message,) = labels_of(BIRDS.replace(", label_base = options.label_base", ""), root)
    assert labels == {1, 2}
    assert "gives folders.scan_classes no label_base" in message
    assert labels_of(BIRDS.replace("options.label_base", "1"), root) == ({1, 2}, [])


def test_a_step_that_only_torchvision_has_explains_the_way_out():
    with pytest.raises(AttributeError, match=r"has no Lambda.*training loop.*from_source"):
        T.Lambda(abs)
