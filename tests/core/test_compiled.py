"""Kernels that are methods see their objects as Python does."""

import copy
import os
import subprocess
import sys

import cloudpickle
import numpy as np
import pytest

from abm.core.arrays import Floats
from abm.core.compiled import Variable, formula, interpreted, is_compiled, kernel


class Tank:
    fills = Variable()

    def __init__(self, rate=2.0):
        self.rate, self.level = rate, np.zeros(3)

    @formula
    def inflow(self, hours):
        return self.rate * hours

    @kernel
    def fill(self, hours: Floats) -> Floats:
        if len(hours) != len(self.level):
            raise IndexError("one for each tank")
        self.fills += 1
        for r in range(len(hours)):
            self.level[r] += self.inflow(hours[r])
        return self.level


class Slow(Tank):
    @formula
    def inflow(self, hours):
        return hours / 2


class Plain(Tank):
    def fill(self, hours):
        return super().fill(10 * hours)


class Plant:
    def __init__(self, *tanks):
        self.tanks, self.hours = list(tanks), np.arange(3.0)

    @kernel
    def run(self) -> float:
        total = 0.0
        for tank in self.tanks:
            total += tank.fill(self.hours)[2]
        return total


def test_objects_of_several_classes_share_one_compiled_loop():
    plant = Plant(Tank(), Slow())
    assert (plant.run(), is_compiled(plant.run)) == (4 + 1, True)
    with interpreted():
        other = Plant(Tank(), Slow())
        assert (other.run(), is_compiled(other.run)) == (4 + 1, False)


def test_a_plain_override_is_called_and_may_call_the_kernel_it_overrides():
    plant = Plant(Tank(), Plain())
    assert (plant.run(), is_compiled(plant.run)) == (4 + 40, False)
    assert is_compiled(plant.tanks[0].fill)


def test_changes_from_python_are_seen_however_deep():
    plant = Plant(tank := Tank())
    plant.run()
    tank.rate, tank.level, tank.fills = 1.0, np.ones(3), 7
    assert (plant.run(), tank.fills) == (3, 8)
    plant.tanks.append(Slow())
    assert plant.run() == 5 + 1


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda x: cloudpickle.loads(cloudpickle.dumps(x))]
)
def test_a_copy_works_on_its_own_arrays(clone):
    plant = Plant(Tank())
    plant.run()
    twin = clone(plant)
    assert (twin.run(), twin.run(), plant.run()) == (8, 12, 8)


def test_arguments_are_converted_or_refused():
    tank = Tank()
    assert tank.fill(np.arange(6)[::2]) is tank.level
    assert tank.level.tolist() == [0, 4, 8]
    with pytest.raises(TypeError, match="1 dimensions, not 2"):
        tank.fill(np.ones((3, 1)))
    plant = Plant(tank)
    plant.hours = np.ones(2)
    with pytest.raises(IndexError, match="one for each"):
        plant.run()


def test_kernels_run_where_no_folder_can_hold_the_cache():
    script = "from abm.core.streams import Streams; print(Streams(1, range(2)).keys().size)"
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | nowhere, capture_output=True, check=True
    )
    assert done.stdout.strip() == b"2"
