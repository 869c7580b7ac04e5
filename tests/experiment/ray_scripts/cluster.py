"""Wait for two nodes that cannot read the input files, and lose one of them on the way."""

import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import abm
from abm.experiment.workers import ray_driver


def main(table):
    table.write_text("a,1\na,0\nb,3\nb,0\nb,0.5\n")
    scenario = {
        "model": "bandit",
        "rounds": 20_000,
        "replications": 240,
        "arms": {"kind": "table", "path": table, "arm": 0, "reward": 1},
        "planner": "thompson",
    }
    expected = abm.run(scenario, workers=1).records()

    os.environ.update(ray_driver.environment(private=True))
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "num_gpus": 0, "resources": {"TPU": 0}, "object_store_memory": 2**27}
    with patch("ray._private.node.Node.start_api_server"):
        head = {**node, "num_cpus": 0, "include_dashboard": False}
        cluster, doomed = Cluster(initialize_head=True, head_node_args=head), []

    def join(notes):
        if any("no free CPU" in note for note in notes):
            cluster.add_node(**node)
            doomed.append(cluster.add_node(**node))

    def disturb(share):
        table.unlink(missing_ok=True)
        if doomed and share < 0.7:
            cluster.remove_node(doomed.pop(), allow_graceful=False)

    try:
        options = {"batch_size": 10, "progress": disturb, "notify": join}
        results = abm.run(scenario, address=cluster.address, **options)
    finally:
        cluster.shutdown()
    assert not doomed
    assert results.records().equals(expected)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        os.environ["RAY_TMPDIR"] = scratch
        main(Path(sys.argv[1], "table.csv"))
