import pytest

from optimizer.cluster.rack_design import steps_of
from optimizer.cluster.settings import Unbuildable
from optimizer.cluster.storage import describe_storage, read_storage
from optimizer.site.reading import read_problem


def sized(gpus, jobs=(), **settings):
    document = {"scenario": {"storage": settings, "jobs": list(jobs)}}
    return describe_storage(read_storage(document, read_problem(document)), gpus)


@pytest.mark.parametrize(
    ("settings", "units", "decider"),
    [
        ({"capacity_tb": 5000}, 10, "capacity"),
        ({"read_gbs_per_gpu": 1}, 8, "read"),
        ({"model_billions": 405, "checkpoint_seconds": 10}, 6, "checkpoint"),
    ],
)
def test_the_largest_need_decides(settings, units, decider):
    storage = sized(1024, **settings)
    assert (storage["units"], storage["decided_by"]) == (units, decider)


def test_a_checkpoint_is_sized_by_the_largest_job():
    jobs = [{"name": str(size), "parameters_billions": size, "tokens_billions": 1} for size in (70, 405)]
    storage = sized(8, jobs)
    assert storage["checkpoint_tb"] == 5.67
    assert storage["checkpoint_seconds"] == pytest.approx(5670 / 110)


def test_an_unknown_model_size_is_not_zero():
    storage = sized(8)
    assert (storage["checkpoint_seconds"], storage["needs"][2]["wanted"]) == (None, None)


def test_racks_are_limited_by_power_or_by_height():
    assert sized(8, capacity_tb=500 * 17)["rack_count"] == 3
    assert sized(8, capacity_tb=500 * 17, rack_kw=100, rack_u=8)["rack_count"] == 5


def test_refuses_a_unit_that_no_rack_takes():
    with pytest.raises(Unbuildable, match="Raise the storage's rack height or rack power"):
        sized(8, rack_kw=2)


def test_steps_end_where_the_function_rises():
    assert steps_of(lambda gpus: gpus // 10 * 2, 25) == [[9, 0], [19, 2], [25, 4]]
