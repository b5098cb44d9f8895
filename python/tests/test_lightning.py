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


@pytest.fixture
def alone(ranks):
    if len(ranks) > 1:
        pytest.skip("one rank shows this")
    return ranks[0]


def check_resuming(runs):
    unbroken, resumed = runs["unbroken"]["train"], runs["resumed"]
    assert len(resumed) > len(unbroken) > 3
    assert {name: run for name, (_, run) in resumed.items()} == {
        name: unbroken[step:] for name, (step, _) in resumed.items()
    }


@pytest.mark.parametrize("case", ["plain", "by steps", "limited", "validating often", "peeking", "grouped", "combined"])
def test_resumes_from_any_checkpoint(ranks, case):
    for report in ranks:
        check_resuming(report[case])


@pytest.mark.parametrize("case", ["cycling", "running out", "iterations"])
def test_resumes_loaders_that_end_before_lightning_does(alone, case):
    check_resuming(alone[case])


def test_resumes_a_resumed_run(ranks):
    for rank, report in enumerate(ranks):
        assert indices(report["twice"]) == pytorch_batches(11, 2, [1, 2], rank, len(ranks))[2:]


def test_goes_on_after_each_stop(ranks):
    for rank, report in enumerate(ranks):
        for seen in report["stopped"]:
            assert indices(seen) == pytorch_batches(11, 2, range(5), rank, len(ranks))[:13]


def test_says_where_a_stop_would_cost_batches(alone):
    assert "give the Trainer max_steps" in alone["dropping"]
    (message,) = alone["ending early"]
    assert "1 more" in message


def test_a_step_may_fetch_for_itself(alone):
    assert indices(alone["fetching"]) == pytorch_batches(11, 2, range(3))


def test_the_tuner_may_change_the_batch_size(alone):
    assert alone["tuned"] > 2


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


def test_a_skipped_batch_does_not_cost_the_validation(alone):
    assert (len(alone["skipping"]["train"]), alone["skipping"]["validations"]) == (9, 3)


def test_the_plain_loader_evaluates_on_one_rank_without_a_warning(alone):
    assert alone["old evaluation"] == []


def test_the_plain_loader_warns_once(ranks):
    for report in ranks:
        (message,) = report["warnings"]
        assert "use stoker.torch.DataLoader" in message


def test_ddp_spawn_pickles_the_loaders(tmp_path):
    run_python(PROGRAM, SCRIPT, tmp_path, "ddp_spawn", 2, folder=tmp_path)
    ranks = reports(tmp_path)
    assert [indices(seen["train"]) for seen in ranks] == [pytorch_batches(11, 2, range(2), rank, 2) for rank in (0, 1)]
    assert sorted(index for seen in ranks for batch in seen["val"] for index in batch) == sorted([*range(13)] * 2)
