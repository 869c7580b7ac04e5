"""The sections of the smaller models, built without the cost of saving their figures."""

import pytest

import abm
from abm.results.blocks import Picture, Table, drawn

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
    cell = abm.run("cascades", workers=1, overrides={"replications": 2}).cells[0]
    cell.sections = ["cascade.strat"]
    with pytest.raises(abm.InputError, match=r"did you mean 'cascade\.start'"):
        list(drawn([cell]))
