"""The sections of the smaller models, built without the cost of saving their figures."""

import pytest

import abm
from abm.results.blocks import _SECTIONS, Picture, Table, drawn, load_reports

SMALL = {
    "prosecutor": ({"rounds": 20}, "Sent if guilty"),
    "cascades": ({}, "cascade-start"),
    "secretary": ({"rounds": 12}, "cutoffs"),
    "apartments": ({"candidates.shuffle": False}, "155"),
    "parking": ({}, "22.7492"),
    "large_numbers": ({}, "chernoff"),
    "river_swim": ({"rounds": 60}, "recurrent"),
    "frozen_lake": ({"rounds": 200}, "0.823529"),  # 14 / 17, the best chance of ever crossing
}


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize("replications", [1, 20])
def test_a_scenarios_own_sections_are_drawn(name, replications):
    overrides, expected = SMALL[name]
    cells = abm.run(name, workers=1, overrides={"replications": replications, **overrides}).cells
    shown = []
    for block in [*drawn(cells), *drawn(cells, overview=True)]:
        if isinstance(block, Picture):
            shown.append(block.name)
        elif isinstance(block, Table):
            shown += [text for row in [block.header, *block.rows] for text in row]
    assert expected in shown


def test_a_misspelt_section_is_an_error():
    cells = abm.run("cascades", workers=1, overrides={"replications": 2}).cells
    cells[0].sections = ["cascade.strat"]
    with pytest.raises(abm.InputError, match=r"did you mean 'cascade\.start'"):
        list(drawn(cells))


RELEASED = """
bandit.arms bandit.designs bandit.false_winners bandit.pooled bandit.posteriors bandit.savings
cascade.start curve incentives.audit incentives.calibration incentives.growth incentives.plans
incentives.price incentives.refusals incentives.verdicts mdp.chain mdp.episodes mdp.visits paired
parking.thresholds peer_prediction.convergence peer_prediction.outcomes peer_prediction.paths
peer_prediction.theory persuasion.envelope persuasion.signals pricing.earnings pricing.knowledge
pricing.losses pricing.scaling sample_mean.central_limit sample_mean.chernoff
sample_mean.large_numbers secretary.cutoffs secretary.list secretary.rules spread theory
ulam.bound ulam.candidates
"""


def test_every_section_that_a_folder_in_format_1_may_name_exists():
    load_reports()
    assert set(RELEASED.split()) <= set(_SECTIONS)
