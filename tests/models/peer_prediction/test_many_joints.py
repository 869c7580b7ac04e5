"""A table of many joints, as one sweep with a pooled answer."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import abm
from abm.experiment.scenarios.reading import read_study
from abm.models.peer_prediction import theory
from abm.models.peer_prediction.mechanisms.correlated_agreement import delta
from tests.models.peer_prediction.games import THREE, TWO

EDX = Path(__file__).parents[4] / "shared/data/joints_edx.csv"
JOINTS = {"a": TWO, "b": [[0.42, 0.2], [0.2, 0.18]], "c": THREE, "dull": [[1]]}


def rows(joints=JOINTS):
    cells = [(q, *at, p) for q, joint in joints.items() for at, p in np.ndenumerate(joint)]
    return pd.DataFrame(cells, columns=["question", "first", "second", "probability"])


def study(path, **keys):
    parts = {"signals": {"kind": "joints", "path": path}, "sweep": {"signals.question": "all"}}
    return {"model": "peer_prediction", "rounds": 50, "raters": "hedge", **parts, **keys}


def test_the_pooled_answer_counts_equilibria_and_runs():
    variants = {kind: {"mechanism": kind} for kind in ("correlated_agreement", "output_agreement")}
    results = abm.run(study(rows(), variants=variants), workers=1)
    pooled = results.pooled.set_index(["metric", "variant"])["mean"]
    assert pooled["equilibrium"].tolist() == pytest.approx([1, 2 / 3])
    assert pooled["truthful_payment", "output_agreement"] == pytest.approx((0.8 + 0.6 + 0.66) / 3)
    ends = results.records("correlated_agreement", 50)["truthful"]
    assert pooled["truthful", "correlated_agreement"] == pytest.approx(ends.mean())
    assert "Question 'dull' has 1 label, and is left out." in results.notes


def test_counts_and_rows_in_any_order_give_the_same_joints():
    table = rows().assign(probability=lambda t: (100 * t["probability"]).round())[::-1]
    cells = read_study(study(table), {}).cells
    assert cells[0].setup.signals.joint == pytest.approx(np.array(THREE))


def test_a_sweep_parses_its_table_once():
    cells = read_study(study(rows()), {}).cells
    assert cells[0].setup.signals.parsed() is cells[1].setup.signals.parsed()


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        (rows().drop(index=1), {}, "row 0: the probabilities of question 'a' sum to 0.9"),
        (rows().iloc[[0, 1, 2, 3, 3]], {}, "row 4: question 'a' has this pair twice"),
        (rows({"a": [[4, 2], [0, 4]]}).drop(index=2), {}, "unequal labels in one order only"),
        (rows({"a": np.ones((3, 3))}).drop(index=[2, 3, 7]), {}, "in one order only"),
        (rows({"a": [[1.5], [-0.5]], "b": TWO}), {}, "row 1: -0.5 is negative"),
        (rows(), {"sweep": {}}, "name one of the file's 3 questions"),
    ],
)
def test_bad_tables_are_refused(table, keys, message):
    with pytest.raises(abm.InputError, match=message):
        read_study(study(table, **keys), {})


@pytest.mark.skipif(not EDX.exists(), reason="needs the edX joints")
def test_the_edx_joints():
    cells = read_study(study(EDX, mechanism="output_agreement"), {}).cells
    deltas = [delta(cell.setup.signals.joint) for cell in cells]
    assert len(cells) == 948
    assert sum(theory.truth_is_equilibrium(cell.setup.mechanism) for cell in cells) == 125
    assert sum(((each > 0) == np.eye(len(each))).all() for each in deltas) == 377
    assert np.mean([each[each > 0].sum() for each in deltas]) == pytest.approx(0.116323, abs=1e-6)
