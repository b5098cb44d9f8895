import copy
import io
import json
import multiprocessing
import pickle

import pytest
import stoker
import torch
from stoker.torch import DataLoader
from support import SCRIPT, pytorch_batches, run_python


def open_loader(count=11, **settings):
    return DataLoader(SCRIPT, **{"batch_size": 2, "num_workers": 1, "options": {"count": count}, **settings})


def indices(batches):
    return [batch.info.indices for batch in batches]


def contents(batches):
    return [(batch.info.indices, batch["about"]["noise"].tolist()) for batch in batches]


def through_a_file(state):
    file = io.BytesIO()
    torch.save(state, file)
    file.seek(0)
    return json.loads(json.dumps(torch.load(file, weights_only=True)))


def test_gives_the_plain_loaders_batches():
    loader, plain = open_loader(), stoker.Loader(SCRIPT, batch_size=2, options={"count": 11}, framework="torch")
    assert isinstance(loader, torch.utils.data.DataLoader)
    assert (len(loader), len(loader.dataset), loader.batch_size, loader.num_workers) == (6, 11, 2, 1)
    assert loader.dataset.classes == ["odd", "even"]
    assert not hasattr(loader.dataset, "targets")
    for _ in range(2):
        assert contents(loader) == contents(plain)


def test_an_iterator_that_is_not_used_costs_no_epoch_and_may_be_named_late():
    loader = open_loader()
    iter(loader)
    assert indices(loader) == pytorch_batches(11, 2, [0])
    iterator = iter(loader)
    loader.sampler.set_epoch(5)
    assert indices(iterator) + indices(loader) == pytorch_batches(11, 2, [5, 6])


def test_iterators_are_independent():
    loader = open_loader()
    pairs = list(zip(loader, loader))
    assert indices(first for first, _ in pairs) == pytorch_batches(11, 2, [0])
    assert indices(second for _, second in pairs) == pytorch_batches(11, 2, [1])


@pytest.mark.parametrize("names_epochs", [False, True])
@pytest.mark.parametrize(
    "settings", [{}, {"rank": 1, "world_size": 2}, {"group_by_aspect": True, "sampler": "class_balanced"}]
)
def test_resumes_with_one_length(settings, names_epochs):
    loader, unbroken, saved = open_loader(**settings), [], []
    for epoch in range(3):
        if names_epochs:
            loader.set_epoch(epoch)
        saved.append((epoch, len(unbroken), loader.state_dict()))
        for batch in loader:
            unbroken += contents([batch])
            saved.append((epoch if names_epochs else len(unbroken) // len(loader), len(unbroken), loader.state_dict()))
        assert len(unbroken) == (epoch + 1) * len(loader)
    for first_epoch, step, state in saved:
        resumed, rest = open_loader(resume=through_a_file(state), **settings), []
        assert resumed.state_dict() == state
        for epoch in range(first_epoch, 3):
            if names_epochs:
                resumed.sampler.set_epoch(epoch)
            assert len(resumed) == len(loader)
            rest += contents(resumed)
        assert rest == unbroken[step:]


def test_another_epoch_may_be_chosen_after_loading():
    loader = open_loader()
    list(loader)
    finished = loader.state_dict()
    next(iter(loader))
    for state, epoch in ((finished, 0), (loader.state_dict(), 2)):
        loader.load_state_dict(state)
        loader.set_epoch(epoch)
        assert indices(loader) == pytorch_batches(11, 2, [epoch])


def test_loads_the_plain_loaders_state_on_another_number_of_ranks():
    plain = stoker.Loader(SCRIPT, batch_size=2, options={"count": 12}, rank=0, world_size=2)
    next(iter(plain))
    rest = [index for batch in open_loader(12, resume=plain.state_dict()) for index in batch.info.indices]
    assert rest == torch.randperm(12, generator=torch.Generator().manual_seed(0)).tolist()[4:]


def test_a_refused_state_changes_nothing():
    loader = open_loader()
    iterator = iter(loader)
    first = next(iterator)
    with pytest.raises(stoker.Error, match="seed was 1 and is now 0"):
        loader.load_state_dict(open_loader(seed=1).state_dict())
    assert indices([first, *iterator]) == pytorch_batches(11, 2, [0])


def test_iterations_are_one_run_of_a_constant_length():
    loader = open_loader(iterations=9)
    iterator = iter(loader)
    first = [next(iterator) for _ in range(7)]
    resumed = open_loader(iterations=9, resume=loader.state_dict())
    resumed.set_epoch(0)
    assert len(resumed) == 9
    assert indices(first + list(resumed)) == pytorch_batches(11, 2, range(2))[:9]


def test_is_pickled_by_its_settings():
    loader = open_loader(sampler=[3, 1, 4, 1], as_tuple=("info",))
    list(loader)
    for twin in (pickle.loads(pickle.dumps(loader)), copy.deepcopy(loader)):
        assert [(info.epoch, info.indices) for (info,) in twin] == [(0, [3, 1]), (0, [4, 1])]
    loader = open_loader()
    next(iter(loader))
    loader.load_state_dict(loader.state_dict())
    assert indices(pickle.loads(pickle.dumps(loader))) == pytorch_batches(11, 2, [0])[1:]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_opens_again_after_a_fork():
    loader, context = open_loader(), multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    child = context.Process(target=lambda: results.put(indices(loader)))
    child.start()
    child.join(60)
    assert child.exitcode == 0
    assert results.get() == indices(loader) == pytorch_batches(11, 2, [0])


def test_finds_its_rank_when_iteration_begins(tmp_path):
    (tmp_path / "program.py").write_text(f"""if True:
        import json, pathlib, stoker, torch, warnings
        loaders = [stoker.torch.DataLoader({str(SCRIPT)!r}, 2, distributed=choice) for choice in (None, True, False)]
        lengths = [len(loader) for loader in loaders]
        torch.distributed.init_process_group("gloo")
        seen = [[batch.info.indices for batch in loader] for loader in loaders]
        lengths += [len(loader) for loader in loaders]
        pathlib.Path(f"{{torch.distributed.get_rank()}}.json").write_text(json.dumps([lengths, seen]))
        warnings.simplefilter("error")  # Evaluating on every sample is no mistake.
        list(stoker.Loader({str(SCRIPT)!r}, split="val"))
        torch.distributed.destroy_process_group()
    """)
    run_python("program.py", ranks=2, folder=tmp_path)
    for rank in (0, 1):
        share, whole = pytorch_batches(10, 2, [0], rank, 2), pytorch_batches(10, 2, [0])
        assert json.loads((tmp_path / f"{rank}.json").read_text()) == [[5, 5, 5, 3, 3, 5], [share, share, whole]]


def test_skipped_batches_are_not_read():
    batches = pytorch_batches(11, 2, [0])
    loader = open_loader(
        options={"count": 11, "forbidden": [index + 1 for index in batches[0] + batches[1]]}, iterations=6
    )
    tickets = iter(loader.batch_sampler)
    next(tickets), next(tickets)
    assert indices(loader.dataset.__getitems__(ticket) for ticket in tickets) == batches[2:]


def test_skipping_does_not_bypass_a_subclass():
    class Doubling(DataLoader):
        def __iter__(self):
            return (batch["input"] * 2 for batch in super().__iter__())

    with pytest.raises(TypeError, match=r"would bypass Doubling\.__iter__"):
        next(iter(Doubling(SCRIPT).batch_sampler))


def test_takes_pytorchs_arguments():
    loader = DataLoader(
        SCRIPT,
        4,
        True,
        num_workers=2,
        prefetch_factor=2,
        persistent_workers=True,
        timeout=0,
        drop_last=True,
        collate_fn=None,
        worker_init_fn=print,
        generator=torch.Generator().manual_seed(7),
    )
    assert indices(loader) == pytorch_batches(10, 4, [0], seed=7)[:2]
    assert loader.stats()["threads"] == 2
    weighted = torch.utils.data.WeightedRandomSampler([0] * 10 + [1], 4)
    assert indices(open_loader(sampler=weighted)) == [[10, 10], [10, 10]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"collate_fn": list}, "takes no collate_fn: use fields"),
        ({"batch_sampler": [[0]]}, "takes no batch_sampler"),
        ({"batch_size": None}, "cannot be None"),
        ({"threads": 1}, "num_workers is another name for threads"),
        ({"sampler": torch.utils.data.RandomSampler(range(11))}, "RandomSampler.*shuffle=True"),
        ({"as_tuple": "input"}, "sequence of names"),
    ],
)
def test_explains_what_it_cannot_take(arguments, message):
    with pytest.raises(TypeError, match=message):
        open_loader(**arguments)


def test_gives_tuples():
    loader = open_loader(split="val", as_tuple=True)
    inputs, targets = next(iter(loader))
    assert (inputs[:, 0].tolist(), targets.tolist()) == ([1, 2], [0, 1])
    assert loader.dataset[-1][0].tolist() == [11] * 4
    with pytest.raises(KeyError, match="as_tuple names 'image', but the fields are about, input, target"):
        next(iter(open_loader(as_tuple=("image",))))


def test_info_survives_each_frameworks_move():
    from accelerate.utils import send_to_device
    from lightning.fabric.utilities.apply_func import apply_to_collection, move_data_to_device
    from torch.distributed.utils import _recursive_to

    batches, device = list(open_loader()), torch.device("meta")
    moves = [
        send_to_device(batches, device),
        move_data_to_device(batches, device),
        apply_to_collection(batches, torch.Tensor, lambda tensor: tensor.to(device)),
        _recursive_to(batches, device, False)[0],
    ]
    for moved in moves:
        assert indices(moved) == pytorch_batches(11, 2, [0])
        assert {(batch["input"].device, tuple(batch)) for batch in moved} == {(device, ("about", "input", "target"))}


def test_resumes_inside_fabrics_wrapper():
    from lightning import Fabric

    fabric, loader = Fabric(accelerator="cpu"), open_loader()
    wrapped = fabric.setup_dataloaders(loader)
    first = [*wrapped, next(iter(wrapped))]
    wrapped = fabric.setup_dataloaders(open_loader(resume=loader.state_dict()))
    assert indices([*first, *wrapped, *wrapped]) == pytorch_batches(11, 2, range(3))


def test_a_compiled_step_takes_every_batch_with_one_graph():
    graphs = []
    step = torch.compile(lambda batch: batch["input"].sum(), backend=lambda graph, _: graphs.append(graph) or graph)
    assert [step(batch).item() for batch in open_loader(6, split="val")] == [12, 28, 44]
    assert len(graphs) == 1


def test_the_plain_loader_names_this_class_where_it_falls_short():
    loader = stoker.Loader(SCRIPT)
    for action in (
        lambda: loader.dataset,
        lambda: pickle.dumps(loader),
        lambda: stoker.Loader(SCRIPT, num_workers=2),
        lambda: stoker.Loader(SCRIPT, distributed=True),
    ):
        with pytest.raises((AttributeError, TypeError, stoker.Error), match=r"stoker\.torch\.DataLoader"):
            action()
