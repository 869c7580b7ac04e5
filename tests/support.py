"""Helpers that the tests of every model share."""

import pickle
import subprocess
import sys

import numpy as np

import abm.models  # noqa: F401
from abm.core.compiled import interpreted
from abm.core.setup import Setup
from abm.experiment.running.batch import play
from abm.experiment.running.conformance import check_setup

SIGMAS = 4  # a correct rule misses by this many standard errors once in 16,000 seeds


def setup_of(model, **keys):
    return Setup.build({"kind": model, "seed": 1, **keys})


def finals(setup, replications):
    """Each metric in the last round, without a results folder."""
    return play(setup, range(replications), []).records


def assert_mean(values, expected, expected_stderr=0.0):
    """The sample's mean is within sampling error of a value that may have an error of its own."""
    values = np.asarray(values, float)
    stderr = np.hypot(values.std(ddof=1) / np.sqrt(len(values)), expected_stderr)
    assert abs(values.mean() - expected) <= SIGMAS * stderr + 1e-12, (
        values.mean(),
        expected,
        stderr,
    )


def assert_conforms(setup, replications=75):
    """Records and traces are the same bits in batches of 1, 7 and all, and when a pickled copy
    plays its rounds interpreted."""
    records = check_setup(setup, replications).records
    with interpreted():
        copy = play(pickle.loads(pickle.dumps(setup)), range(3), "all").records
    for name, column in copy.items():
        np.testing.assert_array_equal(column, records[name][: 3 * setup.rounds], name)
    return records


def command(*arguments, **options):
    """Run `abm` as a user would."""
    line = [sys.executable, "-m", "abm", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=240, check=False, **options)


def bandit(**keys):
    """A small scenario."""
    return {
        "model": "bandit",
        "rounds": 200,
        "replications": 20,
        "seed": 1,
        "arms": {"kind": "bernoulli", "means": [0.3, 0.5, 0.6]},
        **({} if "variants" in keys else {"planner": {"kind": "thompson"}}),
        **keys,
    }
