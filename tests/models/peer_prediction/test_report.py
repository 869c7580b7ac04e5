"""The convergence analysis, and what the report says."""

import numpy as np
import pytest

import abm
from abm.reports.peer_prediction.theory import theory
from abm.results import convergence
from abm.results.blocks import Text
from tests.models.peer_prediction.games import THREE, TWO, game, joint


def run(raters, matrix, rounds, out=None, **keys):
    scenario = {"model": "peer_prediction", "signals": joint(matrix), "raters": raters, "seed": 1}
    return abm.run({**scenario, "rounds": rounds, "replications": 200, **keys}, out, 1)


def test_the_analysis_matches_the_full_history():
    model, played = game("hedge", rounds=80).model(200), []
    while model.running:
        model.step()
        played.append([rater.strategy[0] * 2 + rater.strategy[1] for rater in model.raters])
    played = np.array(played)  # 1 is truthful, and 2 flips
    kept = np.minimum.accumulate((played == played[-1])[::-1])[::-1]
    cell = run("hedge", TWO, 80, record="all").cells[0]
    endings = {"truthful": (played == 1).all(axis=1), "permuted": (played == 2).all(axis=1)}
    for ending, runs in {**endings, "unanimous": played[:, 0] == played[:, 1]}.items():
        curve = convergence.converged_curve(cell, range(1, 81), ending)
        assert curve["share"].tolist() == pytest.approx((kept & runs[-1]).mean(axis=(1, 2)))
    shares = convergence.outcome_shares(cell).pivot(index="round", columns="outcome")["share"]
    assert shares.sum(axis=1).tolist() == pytest.approx([1] * 80)
    constant = np.isin(played, (0, 3)).all(axis=1)
    assert shares["uninformative"].tolist() == pytest.approx(constant.mean(axis=1))
    settling = convergence.settling(cell).set_index("ending")
    when = kept.all(axis=1).argmax(axis=0) + 1
    for ending, runs in endings.items():
        assert shares[ending].tolist() == pytest.approx(runs.mean(axis=1))
        times = np.sort(when[runs[-1] & (when <= 60)])
        assert settling["share"][ending] == pytest.approx(len(times) / 200)
        assert settling["median_round"][ending] == times[len(times) // 2]
    assert settling["share"].sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("matrix", "mechanism", "sentences"),
    [
        (TWO, "correlated_agreement", ["assumption holds", "best paid pure equilibrium, tied"]),
        (TWO, "output_agreement", ["is an equilibrium", "not the best paid", "pays 1."]),
        (THREE, "correlated_agreement", ["does not cover this study", "only weakly"]),
    ],
)
def test_the_verdict_is_put_in_words(matrix, mechanism, sentences):
    cells = run("fixed", matrix, 2, mechanism=mechanism).cells
    words = " ".join(block.text for block in theory(cells) if isinstance(block, Text))
    assert [sentence for sentence in sentences if sentence not in words] == []


def test_the_report_shows_which_mechanism_pays_for_lies(tmp_path):
    pairs = ["no no"] * 21 + ["no <b>$yes$"] * 20 + ["<b>$yes$ <b>$yes$"] * 9  # made up
    rows = [f"{r},{i},{x}" for i, pair in enumerate(pairs) for r, x in enumerate(pair.split())]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    signals = {"kind": "table", "path": tmp_path / "labels.csv", "rater": 0, "item": 1, "label": 2}
    variants = {kind: {"mechanism": kind} for kind in ("correlated_agreement", "output_agreement")}
    results = run("hedge", None, 1500, tmp_path / "out", signals=signals, variants=variants)
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    _, correlated, output = page.partition("<main>")[2].split("raters to be truthful?")
    assert "assumption does not hold" in page
    assert "does not pay a rater to lie" in correlated
    assert "pays raters to lie" in output
    assert "gains 0.02 by reporting no when she sees &lt;b&gt;$yes$" in output
    assert [cell.summary["uninformative"].mean > 0.9 for cell in results.cells] == [False, True]
    drawn = {path.stem for path in (tmp_path / "out" / "figures").glob("*.png")}
    assert {"outcomes", "converged", "paths"} <= drawn


def test_one_replication_of_one_round_has_an_analysis():
    cell = run("hedge", THREE, 1, replications=1).cells[0]
    shares = convergence.outcome_shares(cell)
    assert shares["share"].sum() == 1
    assert "coarse" in set(shares["outcome"])
    assert shares["ci_low"].isna().all()
    assert convergence.settling(cell)["share"].tolist()[-1] == 1
