"""Scores of raters whose labels are simulated from known accuracies."""

import functools

import numpy as np
import pandas as pd
from scipy import stats

import abm
from abm.core.arrays import Floats
from benchmarks.coverage import Case, Intervals


def labelled(accuracies: Floats, items: int, seed: int, labels: int = 2) -> pd.DataFrame:
    """Every rater's label for every item, with the true one."""
    rng = np.random.default_rng(seed)
    item, rater = np.indices((items, len(accuracies))).reshape(2, -1)
    truth, wrong = rng.integers(labels, size=items)[item], rng.random(len(item)) > accuracies[rater]
    label = (truth + wrong * rng.integers(1, labels, len(item))) % labels
    return pd.DataFrame({"rater": rater, "item": item, "label": label, "truth": truth})


def scores(accuracies: Floats, items: int, trials: int) -> dict[str, Intervals]:
    """Payments and ranks under each mechanism, for two labels that are equally likely."""
    links, peers = 2 * accuracies - 1, len(accuracies) - 1
    covariance = links * (links.sum() - links) / peers
    truths = {
        "correlated_agreement": covariance / 2,
        "output_agreement": (1 + covariance) / 2,
        "peer_truth_serum": 1 + covariance,
        "dmi": links**2 * ((links**2).sum() - links**2) / peers / 16,
    }
    table = pd.concat(abm.score(labelled(accuracies, items, seed)).table for seed in range(trials))
    found = {}
    for name, truth in truths.items():
        rows = table[table["mechanism"] == name]
        rater, ranks = (
            rows["rater"].astype(int),
            rows[["rank_low", "rank_high"]].to_numpy(float, na_value=np.nan),
        )
        found[name] = Intervals(rows["ci_low"], rows["ci_high"], truth[rater])
        found[f"{name}, rank"] = Intervals(ranks[:, 0], ranks[:, 1], stats.rankdata(-truth)[rater])
    return found


def rare(raters: int, each: int, items: int, trials: int) -> dict[str, Intervals]:
    """Payments of good raters, `each` to an item, where one label in eight is a 1."""
    sees = np.array([[0.97, 0.03], [0.03, 0.97]])
    joint = sees @ np.diag([7 / 8, 1 / 8]) @ sees
    truths = {
        "correlated_agreement": 2 * np.linalg.det(joint),
        "output_agreement": joint.trace(),
        "peer_truth_serum": (joint.diagonal() / joint.sum(axis=0)).sum(),
        "dmi": np.linalg.det(joint) ** 2,
    }
    rng, tables = np.random.default_rng(1), []
    for _ in range(trials):
        item, rater = np.nonzero(rng.random((items, raters)).argsort() < each)
        label = (rng.random(items) < 1 / 8)[item] ^ (rng.random(len(item)) < sees[0, 1])
        tables.append(abm.score(pd.DataFrame({"rater": rater, "item": item, "label": label})).table)
    scored = pd.concat(tables).dropna(subset="payment").groupby("mechanism")
    return {str(name): Intervals(x["ci_low"], x["ci_high"], truths[name]) for name, x in scored}


CASES = [
    Case(f"{name} raters, {items} items", functools.partial(scores, accuracies, items), 100)
    for name, accuracies in {
        "10 mixed": np.linspace(0.5, 0.95, 10),
        "5 good": np.linspace(0.9, 0.98, 5),
    }.items()
    for items in (10, 24, 200)
] + [
    Case(f"a rare label, {k} of {n} raters to an item", functools.partial(rare, n, k, 100 * n), 100)
    for n, k in [(3, 3), (6, 3), (40, 2)]
]
