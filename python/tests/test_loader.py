import copy
import gc
import importlib.metadata
import json
import os
import signal
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import numpy
import pytest
import stoker
import stoker.torch
import torch
from support import SCRIPT


def open_loader(**settings):
    return stoker.Loader(SCRIPT, **{"threads": 2, "framework": "numpy", **settings})


def indices(loader):
    return [index for batch in loader for index in batch.info.indices]


def contents(batches):
    return [(batch.info, batch["input"].tolist(), batch["about"]["noise"].tolist()) for batch in batches]


def start_python(source):
    program = f"import stoker, sys\nSCRIPT = {str(SCRIPT)!r}\n{textwrap.dedent(source)}"
    return subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20


def test_has_the_version_of_its_wheel():
    assert stoker.__version__ == importlib.metadata.version("stoker")


def test_counts_from_zero():
    loader = open_loader(split="val", batch_size=4)
    assert (len(loader), loader.size(), loader.attribute("classes")) == (3, 10, ["odd", "even"])
    batch = next(iter(loader))
    assert batch["target"].tolist() == [0, 1, 0, 1]
    assert (batch.info.number, batch.info.epoch, batch.info.indices) == (1, 0, [0, 1, 2, 3])
    assert (batch.info.size, batch.info.sizes, batch.info.errors) == (None, {}, [])


@pytest.mark.parametrize("drop_last", [False, True])
@pytest.mark.parametrize("rank", [0, 2])
def test_order_is_that_of_distributed_sampler(rank, drop_last):
    loader = open_loader(options={"count": 101}, seed=7, rank=rank, world_size=3, drop_last=drop_last)
    reference = torch.utils.data.DistributedSampler(range(101), 3, rank, seed=7, drop_last=drop_last)
    assert indices(loader) == list(reference)
    reference.set_epoch(1)
    assert indices(loader) == list(reference)
    for each in (loader, reference):
        each.set_epoch(40)
    assert indices(loader) == list(reference)


def test_frameworks_share_the_memory():
    tensor = next(iter(open_loader(framework=None, split="val", batch_size=2)))["input"]
    in_torch, in_numpy = torch.from_dlpack(tensor), numpy.asarray(tensor)
    assert (tensor.shape, tensor.dtype) == ((2, 4), "float32")
    assert in_torch.data_ptr() == in_numpy.ctypes.data == tensor.data_ptr()
    assert torch.from_dlpack(tensor.__dlpack__()).tolist() == [[1] * 4, [2] * 4]
    with pytest.raises(TypeError):
        copy.copy(tensor)


def test_a_copy_is_made_on_request():
    tensor = next(iter(open_loader(framework=None, split="val")))["input"]
    for copied in (numpy.from_dlpack(tensor, copy=True), torch.from_dlpack(tensor.__dlpack__(copy=True))):
        copied += 5
        assert copied.tolist() == [[6] * 4]
    assert numpy.from_dlpack(tensor, copy=False).ctypes.data == tensor.data_ptr()
    assert numpy.asarray(tensor).tolist() == [[1] * 4]


@pytest.mark.parametrize("framework", ["torch", "numpy"])
def test_writing_to_a_batch_never_reaches_what_init_stored(tmp_path, framework):
    script = tmp_path / "weights.lua"
    script.write_text("""
        local stoker, D = require("stoker"), {}
        function D:init() self.weights = stoker.tensor.from({ { 1, 2 }, { 3, 4 } }) end
        function D:size() return 6 end
        function D:get() return { row = self.weights[1], listed = self.weights[2] } end
        function D:finish(batch) batch.column = self.weights:select(2, 2) end
        return D""")
    for batch in stoker.Loader(script, framework=framework, fields={"listed": {"collate": "list"}}, prefetch=1):
        tensors = [batch["row"], batch["listed"][0], batch["column"]]
        assert [tensor.tolist() for tensor in tensors] == [[[1, 2]], [3, 4], [2, 4]]
        for tensor in tensors:
            tensor += 100


def test_numpy_makes_no_copy_if_told_not_to(tmp_path):
    script = tmp_path / "weights.lua"
    script.write_text("""
        local D = { size = function() return 1 end, get = function() return { i = 1 } end }
        function D:init() self.weights = require("stoker").tensor.from({ 1, 2 }) end
        function D:finish(batch) batch.weights = self.weights end
        return D""")
    weights = next(iter(stoker.Loader(script)))["weights"]
    shared = numpy.asarray(weights, copy=False)
    assert (shared.ctypes.data, shared.flags.writeable) == (weights.data_ptr(), False)
    with pytest.raises(ValueError, match="without a copy"):
        numpy.asarray(weights, dtype="int8", copy=False)


def test_kept_batches_outlive_the_loader():
    with open_loader(framework="torch", options={"count": 40, "width": 50000}) as loader:
        kept = [(batch.info.indices[0], batch["input"]) for batch in loader]
        indices(loader)
    assert all((tensor == index + 1).all() for index, tensor in kept)
    with pytest.raises(stoker.Error, match="closed"):
        len(loader)


def test_memory_returns_with_its_last_user():
    loader = open_loader(framework=None, options={"count": 200, "width": 2**20})
    before, labels = resident_megabytes(), []
    gc.disable()
    try:
        for batch in loader:
            labels.append(batch["target"])
            torch.from_dlpack(batch["input"])
            batch["input"].__dlpack__()
            batch["input"].__dlpack__(max_version=(1, 0))
    finally:
        gc.enable()
    assert resident_megabytes() - before < 100  # Of 800 delivered.


def test_strings_keep_their_bytes():
    name = os.fsdecode(b'caf\xc3\xa9 "\\\n\0\xff')
    assert next(iter(open_loader(split="val", options={"name": name})))["about"]["name"] == [name + "1"]


def test_a_new_iterator_ends_the_old_one():
    loader = open_loader()
    old, new = iter(loader), iter(loader)
    assert (list(old), len(list(new))) == ([], 10)


def test_resumes_exactly():
    settings = {"batch_size": 3, "iterations": 9, "group_by_aspect": True, "multiscale": {"sizes": [2, 3], "step": 1}}
    loader, resumed = open_loader(**settings), open_loader(**settings, threads=0)
    batches = iter(loader)
    for _ in range(5):
        next(batches)
    state = json.loads(json.dumps(loader.state_dict()))
    resumed.load_state_dict(state)
    with pytest.raises(stoker.Error, match="version"):
        resumed.load_state_dict({})
    assert len(resumed) == 4
    assert contents(resumed) == contents(batches) == contents(open_loader(**settings, resume=state))


def test_buckets_and_windows(tmp_path):
    (tmp_path / "shaped.lua").write_text(
        """
        local stoker = require("stoker")
        local Script = {}
        function Script:size() return 24 end
        function Script:shard_sizes() return { 8, 8, 8 } end
        function Script:image_size(i) return 30 + i % 2 * 30, 60 - i % 2 * 30 end
        function Script:get(i)
          local width, height = self:image_size(i)
          return { input = stoker.image.new(width, height, i) }
        end
        return Script
        """
    )
    steps = [stoker.transforms.ResizeToCover(), stoker.transforms.RandomCrop()]
    settings = {"buckets": [(8, 12), (12, 8)], "shuffle_window": 2, "batch_size": 3, "transform": steps}
    for make in (stoker.Loader, stoker.torch.DataLoader):
        ranks = [make(tmp_path / "shaped.lua", rank=rank, world_size=2, **settings) for rank in range(2)]
        seen = []
        for first, second in zip(*ranks):
            assert list(first["input"].shape[2:]) == first.info.size == second.info.size
            assert {index % 2 for index in first.info.indices} == {first.info.size == [12, 8]}
            seen += first.info.indices + second.info.indices
        assert (len(ranks[0]), sorted(seen)) == (4, list(range(24)))


def test_samplers():
    assert indices(open_loader(sampler=lambda epoch, size: numpy.array([size - 1, epoch]))) == [9, 0]
    assert indices(open_loader(sampler=stoker.samplers.weighted(torch.eye(10)[3], count=2))) == [3, 3]
    assert sorted(indices(open_loader(sampler=stoker.samplers.class_balanced(replacement=False)))) == list(range(10))
    loader = open_loader(sampler=lambda epoch, size: [1 // (1 - epoch)])
    assert indices(loader) == [1]
    with pytest.raises(ZeroDivisionError):
        iter(loader)


def test_errors_become_exceptions():
    with pytest.raises(stoker.Error, match='did you mean "batch_size"'):
        open_loader(batchsize=2)
    with pytest.raises(stoker.Error, match=r"(?s)numbered.lua:\d+: a bug.*called from .*numbered.lua:\d+"):
        list(open_loader(options={"buggy": 3}))
    with pytest.raises(stoker.Error, match="timeout"):
        list(open_loader(options={"delay": 500}, timeout=0.05))
    loader = open_loader(options={"broken": 3}, on_error="skip", batch_size=10)
    errors = [{"index": 2, "file": "broken.jpg", "cause": "it is broken"}]
    assert next(iter(loader)).info.errors == loader.stats()["errors"] == errors


def test_other_threads_run_and_share_the_loader_during_a_wait():
    loader = open_loader(options={"delay": 500}, limit=1)
    waiter = threading.Thread(target=next, args=(iter(loader),))
    waiter.start()
    assert loader.state_dict()["epoch"] == 1  # The only batch has not come yet.
    waiter.join()
    assert loader.state_dict()["epoch"] == 2


@pytest.mark.parametrize("delay", ["delay", "init_delay"])
def test_ctrl_c(delay):
    process = start_python(f"""
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(1, print, ["waiting"], {{"flush": True}}).start()
        list(stoker.Loader(SCRIPT, threads=1, options={{"{delay}": 600000}}))
    """)
    try:
        assert process.stdout.readline() == "waiting\n"
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=30)[0]
    finally:
        process.kill()


def test_a_loader_collected_during_a_capture_leaves_the_driver_alone():
    process = start_python("""
        import ctypes, os
        driver = ctypes.CDLL(os.environ["MOCK_CUDA_DRIVER"])
        counts = (ctypes.c_int * 5).in_dll(driver, "mock_counts")
        loader = stoker.Loader(SCRIPT, batch_size=2, pin_memory=True)
        list(loader)
        driver.mock_set_capturing(True)
        del loader
        print("faults:", counts[0], "locked:", counts[3] > 0)
        driver.mock_set_capturing(False)
        stoker.Loader(SCRIPT, pin_memory=True).close()
        print("faults:", counts[0], "locked:", counts[3] > 0)
    """)
    assert process.communicate(timeout=60)[0] == "faults: 0 locked: True\nfaults: 0 locked: False\n"


def test_exit_and_fork_are_clean_with_work_in_flight():
    process = start_python("""
        import numpy, os, threading, warnings
        warnings.simplefilter("ignore")
        loader = stoker.Loader(SCRIPT, iterations=10**9)
        batch = next(iter(loader))
        kept = [numpy.from_dlpack(batch["input"]), batch["input"].__dlpack__(), batch]
        kept.append(kept)
        if os.fork() == 0:
            try:
                len(loader)
            except stoker.Error as error:
                sys.exit("forked" not in str(error))
        print(os.wait()[1])
    """)
    assert (process.communicate(timeout=60)[0], process.returncode) == ("0\n", 0)
