"""Real raters' scores, against the definitions and against crowds whose truth is known."""

import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import abm
from benchmarks.coverage import crowds
from tests.models.peer_prediction.test_effort import Agreement
from tests.results.test_coverage import assert_cover
from tests.support import assert_mean, command

DATA = Path(__file__).parents[4] / "shared/data"


def patchy(seed=1):
    table = crowds.labelled(np.linspace(0.5, 0.95, 7), 80, seed, labels=3)
    return table[np.random.default_rng(seed).random(len(table)) < 0.7]


def by_definition(table, kind, rater):
    grid = table.pivot(index="item", columns="rater", values="label").dropna(thresh=2)
    fold = pd.Series(np.random.default_rng(0).permutation(len(grid)) % 5, grid.index)
    joints = np.zeros((5, 3, 3))  # each without one fold
    for item, row in grid.iterrows():
        for x, y in itertools.permutations(row.dropna().astype(int), 2):
            joints[np.arange(5) != fold[item], x, y] += 1
    scores = [joint * joint.sum() > np.outer(*[joint.sum(axis=0)] * 2) for joint in joints]
    others, paid, weights = grid.drop(columns=rater), [], None
    if kind == "dmi":
        weights, rng = [], np.random.default_rng(0)
        _, turns = rng.permutation(grid.shape[1]), rng.permutation(len(grid))
        for peer in others:
            both = grid.iloc[turns.argsort()][[rater, peer]].dropna().to_numpy(int)
            if len(both) * grid.stack().value_counts(normalize=True).min() < 10:
                continue
            halves = np.zeros((2, 3, 3))
            np.add.at(halves, (np.arange(len(both)) % 2, *both.T), 1)
            paid += [math.prod(np.linalg.det(m) / math.perm(int(m.sum()), 3) for m in halves)]
            weights += [len(both)]
    for item, x in grid[rater].dropna().astype(int).items() if kind != "dmi" else ():
        peers, score = others.loc[item].dropna().astype(int), scores[fold[item]]
        if kind == "correlated_agreement":
            usual = [
                score[x, others[p].drop(item).dropna().astype(int)].mean() for p in peers.index
            ]
            paid.append((score[x, peers] - np.array(usual)).mean())
        else:
            share = ((others.to_numpy() == x).sum() + 1) / (others.notna().to_numpy().sum() + 3)
            paid.append((peers == x).mean() / (share if kind == "peer_truth_serum" else 1))
    return np.average(paid, weights=weights)


def test_payments_follow_the_definitions_in_any_order_of_rows():
    table = patchy()
    scores = abm.score(table).table
    for row in scores[scores["rater"].isin(["0", "6"])].itertuples():
        assert row.payment == pytest.approx(by_definition(table, row.mechanism, int(row.rater)))
    pd.testing.assert_frame_equal(abm.score(table.sample(frac=1, random_state=1)).table, scores)
    own = abm.score(table, Agreement).table
    ours = scores[scores["mechanism"] == "output_agreement"]
    assert own["payment"].tolist() == pytest.approx(ours["payment"].tolist())


def test_intervals_of_payments_and_ranks_cover():
    assert_cover(crowds.scores(np.linspace(0.5, 0.95, 10), 80, 25))


@pytest.mark.parametrize(("raters", "each", "trials"), [(2, 2, 40), (30, 2, 2)])
def test_intervals_cover_where_a_label_is_rare(raters, each, trials):
    assert_cover(crowds.rare(raters, each, 100 * raters, trials))


@pytest.mark.parametrize("kind", ["correlated_agreement", "peer_truth_serum"])
def test_errors_allow_for_frequencies_that_come_from_the_same_items(kind):
    table = crowds.labelled(np.full(2, 0.97), 3000, 1)
    table = table[(table["truth"] == 0) | (table["item"] % 6 == 0)]
    cells = np.bincount(table["label"].to_numpy().reshape(-1, 2) @ [2, 1])
    joints = np.random.default_rng(1).multinomial(cells.sum(), cells / cells.sum(), 4000)
    joints = joints.reshape(-1, 2, 2) / cells.sum()  # of resampled items
    resampled = 2 * np.linalg.det(joints)
    if kind == "peer_truth_serum":
        resampled = (joints.diagonal(0, 1, 2) / joints.sum(axis=1)).sum(axis=1)
    found = abm.score(table, kind).table.set_index("rater")["stderr"]["0"]
    assert found == pytest.approx(resampled.std(), rel=0.05)  # four of the bootstrap's errors


def test_agreement_by_chance_earns_nothing():
    noise = (crowds.labelled(np.full(3, 0.1), 60, seed, labels=10) for seed in range(15))
    paid = [abm.score(table, "correlated_agreement").table["payment"].mean() for table in noise]
    assert_mean(np.array(paid), 0)


def test_determinants_do_not_depend_on_items_that_alternate():
    item, rater = np.indices((400, 2)).reshape(2, -1)
    scores = abm.score(pd.DataFrame({"rater": rater, "item": item, "label": item % 2}), "dmi")
    assert scores.table["payment"].tolist() == pytest.approx([1 / 16] * 2, rel=0.05)


def test_crowded_items_still_give_unbiased_determinants():
    scores = abm.score(crowds.labelled(np.full(150, 0.9), 3000, 1), "dmi").table
    assert abs(scores["payment"].mean() - (0.8**2 / 4) ** 2) < 2 * scores["stderr"].mean()


def test_rankings_are_judged_against_true_labels_in_either_file():
    table = patchy()
    scores = abm.score(table, truth="truth")
    truths = table[["item", "truth"]].drop_duplicates().rename(columns={"truth": "label"})
    apart = abm.score(table.drop(columns="truth"), truth_path=truths)
    pd.testing.assert_frame_equal(apart.table, scores.table)
    rows = scores.table[scores.table["mechanism"] == "correlated_agreement"]
    expected = stats.spearmanr(rows["payment"], rows["accuracy"]).statistic
    assert scores.rankings["spearman"][0] == pytest.approx(expected)
    table = table.assign(
        truth=np.where(np.arange(len(table)) == 1, (table["truth"] + 1) % 3, table["truth"])
    )
    with pytest.raises(abm.InputError, match="row 1: item '0' has two true labels"):
        abm.score(table, truth="truth")


def test_a_rater_with_too_few_shared_items_gets_no_score_and_is_counted(tmp_path):
    extra = pd.DataFrame(
        {"rater": ["=few"] * 4 + ["<b>alone"] * 9, "item": [1, 2, 3, 4, *range(90, 99)]}
    )
    pd.concat([patchy(), extra.assign(label=0)]).to_csv(path := tmp_path / "labels.csv")
    done = command("score", path, "--truth", "truth", "--out", tmp_path / "out")
    assert "output_agreement gives no score to 2 of 9 raters" in done.stdout, done.stderr
    saved = pd.read_csv(tmp_path / "out/scores.csv")
    assert set(saved["rater"][saved["rank"].isna()]) == {"'=few", "<b>alone"}
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "<b>alone" not in page
    assert "How well each mechanism ranks" in page


@pytest.mark.skipif(not DATA.exists(), reason="needs the bluebirds labels")
def test_the_bluebirds():
    truths = DATA / "crowd_bluebirds_truth.csv"
    scores = abm.score(DATA / "crowd_bluebirds.csv", rater="worker", truth_path=truths)
    assert "The majority gets 82 of 108" in scores.verdict
    means = scores.table.groupby("mechanism")[["payment", "accuracy"]].mean()
    assert means.loc["output_agreement"].tolist() == pytest.approx([0.5882, 0.6356], abs=1e-4)
