import pytest
from support import CHECKOUT, SCRIPT, pytorch_batches, reports, run_python

PROGRAM = CHECKOUT / "python/tests/programs/in_lightning.py"


@pytest.fixture(scope="module", params=[("auto", 1), ("ddp", 2)], ids=["alone", "ddp"])
def ranks(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lightning")
    run_python(PROGRAM, SCRIPT, folder, *request.param, folder=folder)
    found = reports(folder)
    assert len(found) == request.param[1]
    return found


def indices(seen):
    return [batch[0] for batch in seen]


def test_each_rank_trains_on_its_share_of_each_epoch(ranks):
    for rank, report in enumerate(ranks):
        expected = pytorch_batches(11, 2, range(3), rank, len(ranks))
        assert indices(report["plain"]["unbroken"]["train"]) == expected
        assert indices(report["early"]["train"]) == expected
        assert indices(report["peeking"]["unbroken"]["train"]) == pytorch_batches(11, 2, range(2), rank, len(ranks))


@pytest.mark.parametrize("case", ["plain", "limited", "validating often", "peeking", "grouped", "combined"])
def test_resumes_from_any_checkpoint(ranks, case):
    for report in ranks:
        unbroken, resumed = report[case]["unbroken"]["train"], report[case]["resumed"]
        assert len(resumed) > len(unbroken) > 3
        assert {name: run for name, (_, run) in resumed.items()} == {
            name: unbroken[step:] for name, (step, _) in resumed.items()
        }


def test_goes_on_after_a_stop_in_mid_epoch(ranks):
    for rank, report in enumerate(ranks):
        assert indices(report["stopped"]) == pytorch_batches(11, 2, range(4), rank, len(ranks))[:12]


def test_grouping_loses_no_sample(ranks):
    steps = len(ranks[0]["grouped"]["unbroken"]["train"]) // 2
    for first in (0, steps):
        epoch = [indices(report["grouped"]["unbroken"]["train"])[first : first + steps] for report in ranks]
        assert {index for share in epoch for batch in share for index in batch} == set(range(11))


def test_evaluation_counts_each_sample_once(ranks):
    for shares in zip(*(report["evaluated"] for report in ranks)):
        assert sorted(index for share in shares for batch in share["batches"] for index in batch) == list(range(13))
        assert {share["total"] for share in shares} == {sum(range(1, 14))}
    assert sorted(index for report in ranks for batch in report["predicted"] for index in batch) == list(range(13))


def test_ranks_evaluate_in_step_where_a_batch_can_be_split(ranks):
    for case in range(1, 5):
        assert len({len(report["evaluated"][case]["batches"]) for report in ranks}) == 1


def test_a_skipped_batch_does_not_cost_the_validation(ranks):
    if len(ranks) > 1:
        pytest.skip('on_error = "skip" is for one rank')
    assert (len(ranks[0]["skipping"]["train"]), ranks[0]["skipping"]["validations"]) == (9, 3)


def test_the_plain_loader_warns_once(ranks):
    for report in ranks:
        (message,) = report["warnings"]
        assert "use stoker.torch.DataLoader" in message


def test_ddp_spawn_pickles_the_loaders(tmp_path):
    run_python(PROGRAM, SCRIPT, tmp_path, "ddp_spawn", 2, folder=tmp_path)
    ranks = reports(tmp_path)
    assert [indices(seen["train"]) for seen in ranks] == [pytorch_batches(11, 2, range(2), rank, 2) for rank in (0, 1)]
    assert sorted(index for seen in ranks for batch in seen["val"] for index in batch) == sorted([*range(13)] * 2)
