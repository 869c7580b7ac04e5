"""A user's script that has a Ray of its own, and runs its own classes on ours, twice."""

import os
import random
import signal
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import psutil

import abm
from abm.experiment.workers import ray_driver
from abm.models.bandit.planners import Policy


class InPlace(Policy):
    prior: np.ndarray

    def start(self, problem, streams):
        super().start(problem, streams)
        self.prior += 1

    def recommend(self, round):
        self.choice[:] = self.prior.sum() % 3
        return self.choice


class KillsItsWorkerOnce:
    metrics = ("draw",)

    def __init__(self, rng, fuse):
        self.rng, self.fuse, self.draw = rng, Path(fuse), 0

    def recommend(self, round):
        if round == 150 and self.rng.random() < 2 and "ray::" in psutil.Process().name():
            try:
                self.fuse.unlink()
                os.kill(os.getpid(), signal.SIGKILL)
            except FileNotFoundError:
                pass
        self.draw = self.rng.integers(3)
        return self.draw

    def observe(self, arm, reward):
        pass


class Unsendable(KillsItsWorkerOnce):
    lock = threading.Lock()


def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return dict(os.environ), random.getstate(), str(np.random.get_state()), handlers, sys.path[:]  # noqa: NPY002


def main(scratch):
    (scratch / "helper.py").write_text("N = int(open('n').read())\ndef pick(r): return r % N")
    (scratch / "n").write_text("3")
    os.chdir(scratch)
    (scratch / "mine.py").write_text(
        "class Cycle:\n"
        "    def recommend(self, round):\n"
        "        import helper\n"
        "        return helper.pick(round)\n"
        "    def observe(self, arm, reward): pass\n"
    )
    prior, fuse = np.zeros(2), scratch / "fuse"
    planners = {
        "ours": "thompson",
        "in_place": InPlace(prior=prior),
        "killer": {"kind": KillsItsWorkerOnce, "fuse": str(fuse)},
        "file": f"{scratch}/mine.py:Cycle",
    }
    scenario = {
        "model": "bandit",
        "rounds": 200,
        "replications": 30,
        "arms": {"kind": "bernoulli", "means": [0.3, 0.5, 0.6]},
        "variants": {name: {"planner": planner} for name, planner in planners.items()},
    }
    expected = abm.run(scenario, workers=1).records()

    before = state()
    fuse.touch()
    assert abm.run(scenario, workers=2).records().equals(expected)
    assert not fuse.exists(), "no worker was killed"
    assert state() == before
    assert "ray" not in sys.modules
    assert not psutil.Process().children(recursive=True)
    assert not prior.any()

    os.environ.update(ray_driver.environment(private=True))
    import ray

    with tempfile.TemporaryDirectory(dir="/tmp") as own:
        ray_driver.start(ray, "1", own)
        os.environ["RAY_ADDRESS"] = ray.get_runtime_context().gcs_address
        before, kept = state(), ray.put("still here")
        assert abm.run(scenario, workers=4, batch_size=7).records().equals(expected)
        assert state() == before
        assert len(ray._private.state.jobs()) == 1, "the private run joined this cluster"
        assert (
            abm.run(scenario, workers=1, address=os.environ["RAY_ADDRESS"])
            .records()
            .equals(expected)
        )
        assert ray.get(kept) == "still here"
        ray.shutdown()

    scenario["variants"] = {"a": {"planner": {"kind": Unsendable, "fuse": "none"}}}
    try:
        abm.run(scenario, workers=2)
    except abm.InputError as error:
        print(error)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
