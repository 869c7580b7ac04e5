"""The audit's numbers, its error rates, and its command."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import abm
from abm import InputError, audit
from abm.models.bandit.incentives.betting import evidence
from abm.models.bandit.planners import Policy
from abm.reports.incentives.price import growth, price
from benchmarks.exact_play import undeclared
from tests.models.bandit.incentives.cases import (
    CALIBRATED,
    HIDDEN,
    NOISY,
    THREE,
    TWO,
    arms,
    audited,
    beta,
    discrete,
)
from tests.support import SIGMAS, bandit, command


@given(st.lists(st.floats(-3, 1), min_size=1, max_size=60))
def test_evidence_never_exceeds_what_a_fair_mixture_of_bets_wins(gains):
    """The mixture's wealth has mean at most 1 if the gain's is at least 0, so this inequality and
    Markov's give the audit's error rate. The shares are exact nodes for Beta(1/2, 1/2)."""
    gains, shares = np.array(gains), (1 + np.cos(np.pi * (np.arange(64) + 0.5) / 64)) / 2
    wealth = (1 - shares[:, None] * gains).prod(axis=1).mean()
    found = evidence(float(len(gains)), gains.sum(), (gains**2).sum(), 1.0)
    assert found <= np.log(2 * np.sqrt(len(gains) + 1) * wealth) + 1e-9


def test_gains_match_their_closed_forms():
    """With full transparency, agent 2 is told arm 1 when R1 < 0, and then expects R1 = −1/2."""
    rows = audited(TWO, 2, "full_transparency")
    assert rows[["round", "recommended"]].to_numpy().tolist() == [[1, 0], [2, 0], [2, 1]]
    assert (abs(rows["gain"] - [2, 2.5, 0.5]) <= SIGMAS * rows["stderr"] + 1e-9).all()
    assert rows["stderr"][1] == pytest.approx(5 / np.sqrt(12 * 50_000 * 5 / 6), rel=0.02)
    assert set(rows["verdict"]) == {"holds"}


class Alternate(Policy):
    """Tries each arm twice, and then draws from the posteriors."""

    def start(self, problem, streams):
        super().start(problem, streams)
        self.inner = Policy.build("thompson")
        self.inner.start(problem, streams)

    def choice_probabilities(self, pulls, totals, round):
        if round > 4:
            return self.inner.choice_probabilities(pulls, totals, round)
        return np.eye(2)[:, [round % 2] * pulls.shape[1]]


def test_an_exact_audit_finds_a_loss_far_below_the_tolerance():
    rows = audited(NOISY, 5, Alternate, start=5)
    assert rows["round"].tolist() == [5, 5]
    assert rows["gain"][1] == pytest.approx(-0.00275, abs=5e-6)
    assert rows["verdict"].tolist() == ["holds", "violated"]
    assert not rows["stderr"].any()


def test_verdicts_follow_the_tolerance_and_the_worlds():
    def verdict(**keys):  # obeying arm 1 loses 0.01
        table = arms("bernoulli", beta(2.04, 1.96), beta(2, 2))
        return audited(table, 30, undeclared("random"), start=30, **keys)["verdict"][1]

    assert verdict(worlds=1000) == "inconclusive"
    assert verdict(worlds=1000, tolerance=0.2) == "within_tolerance"
    assert verdict(worlds=100_000, tolerance=0.2) == "violated"


def test_a_rare_large_gain_does_not_lead_to_false_accusations():
    """Arm 1 is a fair lottery. Many of these audits see no win."""
    lottery = arms("deterministic", discrete([0], [1]), discrete([-1, 199], [199, 1]))
    planner = undeclared("random")
    audits = [audited(lottery, 12, planner, seed=seed, worlds=400, start=12) for seed in range(100)]
    assert sum(rows["gain"][1] < -0.9 for rows in audits) > 20
    assert sum("violated" in set(rows["verdict"]) for rows in audits) <= 1


def test_tight_constraints_are_not_accused():
    audits = [
        audited(THREE, 6, undeclared("optimal_lp"), seed=seed, worlds=3000) for seed in range(40)
    ]
    assert min((rows["gain"] / rows["stderr"]).min() for rows in audits) < -2
    assert not any("violated" in set(rows["verdict"]) for rows in audits)


def test_a_planner_with_the_wrong_priors_is_convicted():
    wrong = {**CALIBRATED, "priors": NOISY["priors"][::-1]}
    assert audited(NOISY, 3, wrong)["verdict"][0] == "violated"


class Stubborn:
    def recommend(self, round):
        return 1

    def observe(self, arm, reward):
        pass


def test_python_audits_a_users_planner():
    scenario = bandit(arms=NOISY, rounds=3, planner=Stubborn)
    findings = audit(scenario, workers=1, worlds=3000, start=2)
    assert findings.table["verdict"].tolist() == ["violated"] * 2
    assert "from round 2 on: obeying loses in 2 of 2 rounds, first in round 2" in repr(findings)


def test_a_single_arm_has_nothing_to_compare():
    findings = audit(bandit(arms=arms("bernoulli", beta(1, 1)), rounds=3), workers=1, worlds=100)
    assert findings.table.empty


def test_the_command_writes_a_table_a_report_and_sentences(tmp_path):
    (tmp_path / "s.toml").write_text(
        """
        model = "bandit"
        replications = 50
        arms.kind = "bernoulli"
        arms.priors = [{ kind = "beta", a = 3, b = 2 }, { kind = "beta", a = 2, b = 2 }]
        consumer.kind = "rational"
        sweep.rounds = [20]
        [variants]
        "=ucb".planner.kind = "ucb1"
        free = { planner.kind = "thompson", consumer.kind = "obedient" }
        batched.planner.kind = "batched_threshold"
        calibrated.planner = { kind = "calibrated", inner = "thompson" }
        rash.planner = { kind = "hidden_exploration", inner = "ucb1", warmup = 2, epsilon = 0.9 }
        """
    )
    done = command("audit", tmp_path / "s.toml", "--out", tmp_path / "out", "--workers", 1)
    assert done.returncode == 0, done.stderr
    table = pd.read_csv(tmp_path / "out" / "audit.csv")
    assert " ".join(table) == "variant rounds round recommended alternative gain stderr verdict"
    assert set(table["variant"][table["verdict"] == "violated"]) == {"'=ucb", "free", "rash"}
    sentences = done.stdout.splitlines()[-5:]
    accused = ["is not incentive compatible" in sentence for sentence in sentences]
    assert accused == [True, True, False, False, True]
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    for text in (sentences[0], "above the safe bound", "Thresholds", "The price of incentives"):
        assert text in page
    assert (tmp_path / "out" / "figures" / "audit.pdf").exists()


def test_the_report_fits_growth_to_a_sweep_of_horizons():

    variants = {"none": {"planner": "no_information"}, "free": {"planner": "thompson"}}
    variants["hidden"] = {"planner": HIDDEN}
    cells = abm.run(
        bandit(arms=NOISY, variants=variants, sweep={"rounds": [20, 80]}), None, 1
    ).cells
    assert list(growth(cells))[1].rows[0][:2] == ("none", "1")
    ratio = cells[4].summary["regret"].mean / cells[2].summary["regret"].mean
    assert float(list(price(cells))[1].rows[0][3].split()[0]) == pytest.approx(ratio, abs=0.01)


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        (bandit(), "an audit needs priors"),
        (bandit(arms={**NOISY, "drift": 0.1}), "do not change"),
        (bandit(arms=NOISY, audit={"start": 201}), "audit.start: is after the last round"),
        (bandit(arms=NOISY, rounds=10**7), "audit fewer rounds"),
        ({"model": "ulam", "rounds": 9, "game": {"size": 4, "lies": 0}}, 'use model = "bandit"'),
    ],
)
def test_bad_input(scenario, message):
    with pytest.raises(InputError, match=message):
        audit(scenario, workers=1)
