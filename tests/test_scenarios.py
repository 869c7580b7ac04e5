"""The shipped scenarios."""

import mesa
import pytest

import abm
from abm.experiment.scenarios.reading import read_study
from abm.experiment.scenarios.sources import shipped


@pytest.mark.parametrize("name", shipped())
def test_shipped_scenario_is_valid(name):
    study = read_study(name, {})
    assert study.cells
    assert study.scenario["title"]


@pytest.mark.parametrize("name", [name for name in shipped() if name.startswith("start_")])
def test_each_model_stepped_by_hand_gives_the_records_of_a_run(name):
    results = abm.run(name, workers=1, overrides={"replications": 2})
    cell, model = results.cells[0], read_study(name, {}).cells[0].setup.model()
    metric = next(iter(cell.metrics))
    collector = mesa.DataCollector({metric: lambda m: float(m.measure()[metric][0])})
    assert isinstance(model, mesa.Model)
    assert len(model.agents) or name == "start_mesa"
    while model.running and model.round < 20_000:
        model.step()
    model.advance(cell.rounds)  # sellers take millions of rounds
    collector.collect(model)
    assert collector.model_vars[metric] == [cell.final(metric)[0]]
