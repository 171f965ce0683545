import math

import pytest
from scipy.stats import poisson

from optimizer.cluster import goodput
from optimizer.cluster.failures import Incident, describe_failures, fit_modes, fit_rate, read_reliability
from optimizer.cluster.goodput import Recovery
from optimizer.cluster.settings import DEFAULT_MODES


def reliability(*modes, **settings):
    return read_reliability({"scenario": {"failures": settings, "failure_modes": list(modes)}})


@pytest.mark.parametrize(("gpus", "hours", "digits"), [(16_384, 1.8, 1), (131_072, 0.23, 2)])
def test_gives_metas_projected_time_between_failures(gpus, hours, digits):
    assert round(goodput.minutes_between_failures(gpus, 6.5) / 60, digits) == hours


def test_default_modes_give_the_419_interruptions_of_llama_3():
    assert sum(mode.rate for mode in DEFAULT_MODES) == pytest.approx(3.79, abs=0.005)
    assert describe_failures(reliability(), 16_384)["hours_between_interruptions"] == pytest.approx(54 * 24 / 419)


@pytest.mark.parametrize(("save", "interval", "full"), [(5, 32.9, 0.692), (1 / 6, 6, 0.903)])
def test_gives_the_checkpoint_test_values(save, interval, full):
    between = goodput.minutes_between_failures(16_384, 6.5)
    young = goodput.young_interval(between, save)
    assert (round(between, 1), round(young, 1)) == (108.2, interval)
    assert round(Recovery(6.5, save, 1, 1, 3, young).goodput(16_384), 3) == full


def test_the_shares_of_time_add_up_to_dalys_model():
    between = goodput.minutes_between_failures(100_000, 6.5)
    shares = Recovery(6.5, 2, 1, 4, 3, fixed_interval=9).shares(100_000)
    assert shares["training"] == pytest.approx(9 / (between * math.exp(8 / between) * math.expm1(11 / between)))
    assert shares["saving"] / shares["training"] == pytest.approx(2 / 9)


@pytest.mark.parametrize("gpus", [8, 16_384, 500_000])
def test_no_other_interval_is_noticeably_better(gpus):
    best = Recovery(6.5, 1, 1, 1, 3)
    others = (Recovery(6.5, 1, 1, 1, 3, best.interval(gpus) * factor) for factor in (0.5, 0.9, 1.1, 2))
    assert all(other.goodput(gpus) < best.goodput(gpus) for other in others)


def test_extreme_rates_give_shares_and_no_error():
    assert Recovery(10**7, 1440, 10**6, 10**6, 10**6).goodput(500_000) == pytest.approx(0)
    never = describe_failures(reliability({"name": "none", "rate": 0}), 1024)
    assert (never["goodput"], never["hours_between_interruptions"], never["spare_servers"]) == (1, None, 0)


@pytest.mark.parametrize("mean", [0.01, 1, 13.3, 4000])
@pytest.mark.parametrize("confidence", [0.5, 0.99, 0.999999])
def test_spares_are_a_poisson_quantile(mean, confidence):
    assert goodput.spares_needed(mean, confidence) == poisson.ppf(confidence, mean)


def test_only_modes_that_take_a_server_out_need_spares():
    modes = {"name": "host", "rate": 5, "repair_hours": 48}, {"name": "bug", "rate": 50, "repair_hours": 0}
    assert reliability(*modes, early_life_factor=2).mean_in_repair(8000) == pytest.approx(1000 * 0.01 * 2)


def test_names_the_change_that_buys_most():
    slow_restart = describe_failures(reliability(restart_minutes=1, save_seconds=1, checkpoint_minutes=600), 16_384)
    assert slow_restart["improvements"][0]["change"] == "Checkpoint at the best interval"
    assert slow_restart["curve"][-1]["gpus"] == 500_000


def test_fits_a_rate_with_its_exact_interval():
    incidents = [Incident("HBM", 8, 10), Incident("hbm", 2, 20), Incident("Cable")]
    hbm, cable = fit_modes(incidents, gpus=800, days=10, confidence=0.95)
    assert hbm == pytest.approx(("HBM", 10, 10, 4.795, 18.390, 12), abs=0.001)
    assert cable.repair_hours is None
    assert fit_rate("none", [], gpus=800, days=10, confidence=0.95)[2:5] == pytest.approx((0, 0, 3.689), abs=0.001)
