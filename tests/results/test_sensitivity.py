"""Sobol indices, against the Ishigami function's closed form."""

import mesa
import numpy as np
import pytest

import abm
from abm.experiment.scenarios.sweep import Saltelli
from abm.results.sensitivity import sobol_indices

# With a = 7 and b = 0.1, the variances of x1 alone, x2 alone, and x1 with x3.
V1, V2, V13 = (1 + 0.1 * np.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * np.pi**8 * 8 / 225
EXACT = np.array([[V1, V2, 0], [V1 + V13, V2, V13]]) / (V1 + V2 + V13)


def ishigami(x1, x2, x3):
    return np.sin(x1) * (1 + 0.1 * x3**4) + 7 * np.sin(x2) ** 2


def values(points):
    return ishigami(*(2 * np.pi * Saltelli(points=points).levels(3).T - np.pi))[:, None]


class Ishigami(mesa.Model):
    def __init__(self, x1=0.0, x2=0.0, x3=0.0, rng=None):
        super().__init__(rng=rng)
        self.datacollector = mesa.DataCollector({"y": lambda model: ishigami(x1, x2, x3)})

    def step(self):
        self.datacollector.collect(self)


def test_indices_match_the_ishigami_functions():
    found = sobol_indices(values(4096), 3)
    assert (np.abs(found.value - EXACT) < found.reach).all()
    np.testing.assert_allclose(found.value, EXACT, atol=0.01)


def test_noise_is_not_taken_for_an_effect():
    exact = values(4096)
    noise = np.random.default_rng(1).normal(0, 5, (len(exact), 10))
    naive = sobol_indices((exact + noise).mean(axis=1, keepdims=True), 3)
    found = sobol_indices(exact + noise, 3)
    assert (np.abs(naive.value - EXACT) > naive.reach).any()
    assert (np.abs(found.value - EXACT) < found.reach).all()
    assert found.noise == pytest.approx(2.5 / (2.5 + V1 + V2 + V13), abs=0.01)
    assert np.isnan(sobol_indices(noise, 3).value).all()
    assert np.isnan(sobol_indices(0 * noise, 3).value).all()


def test_a_study_gives_the_indices_of_its_design_from_the_folder(tmp_path):
    span = {"low": -np.pi, "high": np.pi}
    sweep = {f"simulation.x{n}": span for n in (1, 2, 3)}
    scenario = {"model": "mesa", "rounds": 1, "replications": 1, "simulation": {"kind": Ishigami}}
    abm.run(
        scenario | {"sweep": sweep | {"sample": {"kind": "saltelli", "points": 16}}}, tmp_path, 1
    )
    frame = abm.load(tmp_path).sensitivity()
    expected = sobol_indices(values(16), 3).value.clip(0, 1)
    np.testing.assert_allclose(frame[["first_order", "total"]].T, expected, atol=1e-8)
    assert list(frame["key"]) == list(sweep)
    assert "has the largest total index" in (tmp_path / "report.html").read_text("utf-8")


def test_a_key_that_a_variant_lacks_and_repeated_points_are_allowed_for():
    variants = {"best": {}, "near": {"driver": {"kind": "threshold", "distance": 1}}}
    sweep = {
        "driver.distance": {"low": 0, "high": 1, "integer": True},
        "street.failure_cost": {"low": 100, "high": 101, "integer": True},
        "sample": {"kind": "saltelli", "points": 64},
    }
    street = {"free": 0.5, "failure_cost": 1}
    scenario = {"model": "parking", "rounds": 3, "replications": 2000, "street": street}
    results = abm.run(scenario | {"variants": variants, "sweep": sweep}, workers=1)
    total = results.sensitivity().set_index(["variant", "key"])["total"]
    assert len(results.cells) == 6
    assert total.to_dict() == pytest.approx(
        {
            ("best", "street.failure_cost"): 1,
            ("near", "driver.distance"): 1,
            ("near", "street.failure_cost"): 0,
        },
        abs=0.05,
    )
