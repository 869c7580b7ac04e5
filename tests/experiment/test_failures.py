"""One bad cell costs one cell, and a run keeps within its machine."""

import importlib.util
import os
import signal
import socket
import sys
import threading
import time

import mesa
import pytest

import abm
from abm import InputError, RunError
from abm.experiment.running import runner
from abm.experiment.running.watchdog import Limits
from abm.experiment.workers import machine
from abm.results.results import UnfinishedWarning
from tests.support import bandit


def misbehave(mode):
    if mode == "exit":
        sys.exit(0)
    if mode == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    if mode == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if mode == "memory":
        bytearray(2**60)
    if mode == "wait":
        threading.Event().wait()
    began = time.monotonic()
    while mode == "spin" or (mode == "slow" and time.monotonic() < began + 1.6):
        pass


class Planner:
    def __init__(self, mode):
        self.mode = mode

    def recommend(self, round):
        misbehave(self.mode)
        return 0

    def observe(self, arm, reward):
        pass


class Model(mesa.Model):
    def __init__(self, mode):
        super().__init__()
        misbehave(mode)
        self.datacollector = mesa.DataCollector({"x": lambda model: model.random.random()})


def stored(folder):
    with pytest.warns(UnfinishedWarning):
        return [cell.replications for cell in abm.load(folder).cells]


@pytest.mark.skipif(sys.platform == "win32", reason="uses signals")
@pytest.mark.parametrize(
    ("scenario", "causes"),
    [
        (
            bandit(planner=Planner, rounds=2),
            {
                "crash": "crashed .Segmentation fault",
                "exit": r"called sys.exit\(0\) \(in round 1\), at test_failures.py, line",
                "memory": "ran out of memory",
                "spin": r"Planner.recommend did not return in 1 s .*--timeout",
            },
        ),
        (
            {"model": "mesa", "rounds": 2, "replications": 20, "simulation": Model},
            {"wait": "Model.__init__ did not return", "killed": "killed, as the system does"},
        ),
    ],
)
def test_one_bad_cell_costs_one_cell(tmp_path, monkeypatch, scenario, causes):
    monkeypatch.setattr(runner, "ray_pool", None)
    monkeypatch.setattr(runner, "most_workers", lambda: 1)
    key = "planner.mode" if "planner" in scenario else "simulation.mode"
    with pytest.raises(RunError) as caught:
        abm.run(scenario | {"sweep": {key: [*causes, "fine"]}}, tmp_path, timeout=1)
    for mode, cause in causes.items():
        caught.match(f'{key} = "{mode}".*{cause}')
    assert stored(tmp_path) == [0] * len(causes) + [20]


def test_a_slow_cell_is_put_off_until_the_others_are_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "FIRST_LIMITS", Limits(waiting=5, computing=0.5, most=60))
    scenario = bandit(planner=Planner, rounds=1, replications=1)
    scenario["sweep"], seen = {"planner.mode": ["slow", "fine"]}, []

    def notify(notes):
        seen.extend((note, stored(tmp_path)) for note in notes)

    assert abm.run(scenario, tmp_path, 1, isolate=True, notify=notify, report=False).complete
    ((note, counts),) = seen
    assert '"slow", Planner.recommend did not return' in note
    assert counts == [0, 1]


def test_a_failure_inside_a_library_is_said_to_be_there():
    pytest.importorskip("river")
    planner = {"kind": "river", "policy": "Exp3", "options": {"gamma": 0.5}}
    arms = {"kind": "bernoulli", "means": [1, 1]}
    with pytest.raises(RunError, match="the cause is in the library river"):
        abm.run(bandit(planner=planner, arms=arms, rounds=9000, replications=1), workers=1)


def test_without_ray_there_is_one_worker(monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda n, *a: n != "ray" and find(n, *a))
    monkeypatch.setattr(runner, "RAY_SECONDS", -1)
    monkeypatch.setattr(runner, "ray_pool", None)
    assert abm.run(bandit()).complete
    with pytest.raises(InputError, match="workers: this needs Ray"):
        abm.run(bandit(), workers=2)


def test_a_web_server_is_not_taken_for_a_cluster():
    with socket.create_server(("127.0.0.1", 0)) as server:

        def refuse():
            with server.accept()[0] as connection:
                connection.recv(99)
                connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

        threading.Thread(target=refuse, daemon=True).start()
        with pytest.raises(InputError, match="is a web server"):
            abm.run(bandit(), address=f"127.0.0.1:{server.getsockname()[1]}")


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/pod/job",
            {
                "pod/job/cpu.max": "max 100000",
                "pod/cpu.max": "150000 100000",
                "pod/memory.max": "600000000",
                "pod/memory.current": "300000000",
                "pod/memory.stat": "anon 1\nfile 100000000",
            },
        ),
        (
            "3:cpu,cpuacct:/docker/a\n2:memory:/docker/a",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": "50000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "600000000",
                "memory/memory.usage_in_bytes": "300000000",
                "memory/memory.stat": "total_cache 100000000",
            },
        ),
    ],
)
def test_a_containers_limits_are_followed(tmp_path, monkeypatch, membership, files):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "membership")
    assert (machine.usable_cores(), machine.free_memory()) == (1, 400_000_000)


@pytest.mark.parametrize(("workers", "free"), [(16, 64e9), (32, 3e9), (2, 0.3e9)])
def test_rays_store_is_of_a_size_that_ray_accepts(monkeypatch, workers, free):
    monkeypatch.setattr(machine, "free_memory", lambda: free)
    assert 75 * 2**20 <= machine.object_store_bytes(workers) <= min(2**31, 0.3 * free)
