import pytest
import torch
from support import CHECKOUT, SCRIPT, reports, run_python

PROGRAM = CHECKOUT / "python/tests/programs/in_accelerate.py"


# With three ranks, more than one may need padding.
@pytest.fixture(scope="module", params=[2, 3])
def ranks(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("accelerate")
    run_python(PROGRAM, SCRIPT, folder, ranks=request.param)
    found = reports(folder)
    assert len(found) == request.param
    return found


def test_ranks_take_batches_in_turn(ranks):
    steps = len(ranks[0]["unbroken"]) // 3
    for epoch in range(3):
        order = torch.randperm(17, generator=torch.Generator().manual_seed(epoch)).tolist()
        taken = [n for step in range(steps) for report in ranks for n in report["unbroken"][epoch * steps + step][0]]
        assert taken == order + order[:1]
    for report in ranks:
        assert report["early"] == [batch[0] for batch in report["unbroken"][:steps]]


def test_accumulation_ends_with_the_epoch(ranks):
    epoch = {2: [False, True, False, True, True], 3: [False, True, True]}[len(ranks)]
    assert [batch[2] for batch in ranks[0]["unbroken"]] == epoch * 3


def test_resumes_from_any_checkpoint(ranks):
    for report in ranks:
        unbroken = [batch[:2] for batch in report["unbroken"]]
        for way, runs in report["resumed"].items():
            expected = [unbroken[step:] for step in range(1, len(unbroken) + 1)]
            assert [[batch[:2] for batch in run] for run in runs] == expected, way


def test_gathering_gives_each_sample_once_and_in_order(ranks):
    for report in ranks:
        for case, gathered in report["evaluated"].items():
            assert gathered == list(range(1, int(case.split()[0]) + 1)), case


def test_an_evaluation_that_was_cut_short_is_not_resumed(ranks):
    for report in ranks:
        assert report["after a break"] == list(range(1, 8))


def test_says_what_to_do_where_it_cannot_be_right(ranks):
    for report in ranks:
        assert "gather_object" in report["grouped"]
        assert "turn split_batches off" in report["split"]
        assert ["num_processes" in message for message in report["measured"]] == [True]
        assert ["same batches; use stoker.torch.DataLoader" in message for message in report["old"]] == [True]
