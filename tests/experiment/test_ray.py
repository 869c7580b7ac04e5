"""Real Ray, in a network namespace that has only loopback where the machine allows one."""

import functools
import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import psutil
import pytest

import abm
from tests.support import bandit, command

SCRIPTS = Path(__file__).with_name("ray_scripts")
LONG = """
model = "bandit"
rounds = 30000
replications = 600
arms = { kind = "bernoulli", means = [0.3, 0.5, 0.6] }
planner.kind = "thompson"
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's processes")


@functools.cache
def isolation():
    for flags in ("-n", "-rn"):
        prefix = ["unshare", flags, sys.executable, str(SCRIPTS / "isolate.py")]
        if (
            shutil.which("unshare")
            and subprocess.run([*prefix, "true"], check=False).returncode == 0
        ):
            return prefix
    return []


class Launch:
    """A command whose descendants can be found by a mark in their environment."""

    def __init__(self, *arguments, wrapper=()):
        self.mark = uuid.uuid4().hex
        self.process = subprocess.Popen(
            [*isolation(), *wrapper, sys.executable, *map(str, arguments)],
            env={**os.environ, "TEST_MARK": self.mark, "SPT_NOENV": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def family(self):
        every = psutil.process_iter(["environ", "status"])
        marked = [p for p in every if (p.info["environ"] or {}).get("TEST_MARK") == self.mark]
        return [p for p in marked if p.info["status"] != psutil.STATUS_ZOMBIE]

    def finish(self):
        try:
            self.out, self.err = self.process.communicate(timeout=280)
        finally:
            self.process.kill()
        return self.process.returncode


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_users_classes_a_dead_worker_and_the_callers_own_ray(tmp_path):
    launch = Launch(SCRIPTS / "caller.py", tmp_path)
    assert launch.finish() == 0, launch.err
    assert "Unsendable cannot be sent to workers" in launch.out


def test_a_node_is_lost(tmp_path):
    launch = Launch(SCRIPTS / "cluster.py", tmp_path)
    assert launch.finish() == 0, launch.err


def test_a_driver_that_is_killed_at_random_moments_resumes_and_leaves_nothing(tmp_path):
    (tmp_path / "long.toml").write_text(LONG)
    out, chance = tmp_path / "out", random.Random(1)
    line = ["-m", "abm", "run", tmp_path / "long.toml", "--out", out, "--batch-size", 6]
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):
        wanted = len(list(out.glob("records/*"))) + chance.randint(1, 5)
        launch = Launch(*line, "--workers", 2)
        wait_until(lambda n=wanted: len(list(out.glob("records/*"))) >= n)
        time.sleep(chance.random() / 4)
        assert len(launch.family()) > 5
        launch.process.send_signal(number)
        status = launch.finish()
        if number == signal.SIGKILL:
            wait_until(lambda run=launch: not run.family(), 30)
        else:
            assert (status, launch.family()) == (128 + number, [])
            assert launch.err == "stopped: finished work is kept, and the same command resumes it\n"
        assert not json.loads((out / "manifest.json").read_text())["complete"]
    resumed = abm.run(tmp_path / "long.toml", out, 1, report=False)
    assert resumed.records().equals(abm.run(tmp_path / "long.toml", workers=1).records())


@pytest.mark.parametrize("victim", os.environ.get("ABM_TEST_VICTIMS", "raylet").split())
def test_rays_own_death_is_one_line_and_no_cells_fault(tmp_path, victim):
    (tmp_path / "long.toml").write_text(LONG.replace("600", "60000"))
    line = ["run", tmp_path / "long.toml", "--out", tmp_path / "out", "--batch-size", 6]
    launch = Launch("-m", "abm", *line, "--workers", 2)
    wait_until(lambda: any(tmp_path.glob("out/records/*")))
    next(p for p in launch.family() if any(w.endswith(victim) for w in p.cmdline()[:4])).kill()
    assert (launch.finish(), launch.family()) == (1, [])
    assert re.fullmatch(r"error: Ray stopped .*, and the same command resumes it\n", launch.err)


def test_a_private_ray_uses_loopback_alone(tmp_path):
    if not (shutil.which("strace") and isolation()):
        pytest.skip("needs strace and a network namespace")
    trace = tmp_path / "trace"
    wrapper = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,bind,sendto",
        "-s0",
        "-o",
        trace,
    ]
    launch = Launch("-c", f"import abm; abm.run({bandit()}, workers=2)", wrapper=wrapper)
    assert launch.finish() == 0, launch.err
    text = trace.read_text()
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]*)"', text))
    assert "127.0.0.1" in {address.removeprefix("::ffff:") for address in addresses}
    assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert "htons(53)" not in text


def test_an_address_where_nothing_listens_is_bad_input(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        done = command("run", "three_arms", "--out", tmp_path / "out", "--address", address)
    assert done.returncode == 2
    assert f"nothing answers at {address}" in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_class_from_a_notebook_cell_runs_on_workers():
    cells = [
        "class Mine:\n"
        "    def recommend(self, round): return round % 3\n"
        "    def observe(self, arm, reward): pass",
        f"import abm; scenario = {bandit()} | {{'planner': Mine}}\n"
        "assert abm.run(scenario, workers=2).records().equals(abm.run(scenario).records())",
    ]
    code = (
        "import nbclient, nbformat.v4 as v4\n"
        f"nbclient.execute(v4.new_notebook(cells=[v4.new_code_cell(c) for c in {cells}]))"
    )
    launch = Launch("-c", code)
    assert launch.finish() == 0, launch.err
