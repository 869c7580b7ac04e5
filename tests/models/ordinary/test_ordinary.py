import inspect
import random
import tracemalloc

import mesa
import numpy as np
import pytest
from mesa import examples
from mesa.experimental.devs import DEVSimulator

import abm
from abm import InputError
from abm.core.streams import Streams
from abm.experiment.running.batch import play
from abm.models.ordinary.isolation import own_generators
from abm.models.ordinary.setup import seeds
from tests.support import assert_conforms, assert_mean, finals, setup_of

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")


class Walker(mesa.Agent):
    place = 0

    def step(self):
        self.place += (self.random.random() < self.model.up) + random.random() + np.random.rand()  # noqa: NPY002


class Walk(mesa.Model):
    """Takes no seed, draws from the global generators too, and stops by itself."""

    def __init__(self, up: float = 0.5):
        super().__init__()
        self.up = up
        Walker.create_agents(self, 3)
        self.datacollector = mesa.DataCollector(
            {"steps": "steps", "names": lambda model: ["a"]}, None, {Walker: {"place": "place"}}
        )

    def step(self):
        self.agents.shuffle_do("step")
        self.running = self.steps < 8


def test_a_model_with_no_seed_is_reproducible_and_leaves_the_globals_alone():
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    setup = setup_of("mesa", rounds=10, simulation={"kind": Walk, "up": 0.25})
    assert_conforms(setup, 9)
    records = finals(setup, 200)
    assert len(set(records["mean Walker place"])) == 200
    assert set(records["steps"]) == {8}
    assert_mean(records["mean Walker place"], 8 * 1.25)
    assert setup.notes() == ["Not recorded, since they are not single numbers: names."]
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before  # noqa: NPY002


EXAMPLES = [kind for kind in vars(examples).values() if isinstance(kind, type)]


@pytest.mark.parametrize("kind", [kind for kind in EXAMPLES if issubclass(kind, mesa.Model)])
def test_each_example_matches_a_plain_loop(kind):
    taken, rounds = inspect.signature(kind).parameters, 4
    small = {key: 12 for key in ("width", "height") if key in taken and "Sugar" not in str(kind)}
    setup = setup_of("mesa", rounds=rounds, simulation={"kind": kind, **small})
    seed = seeds(Streams(1, range(2)))[1]
    _, arguments = setup.simulation.arguments(seed)
    with own_generators(seed):  # networkx draws from the global ones
        model = kind(**arguments)
        if not (collector := getattr(model, "datacollector", None)):
            with pytest.raises(InputError, match="no DataCollector"):
                setup.metrics()
            return
        ours = play(setup, range(2), "all").values
        for row in range(rounds):
            if model.running:
                arguments["simulator"].run_for(1) if "simulator" in arguments else model.step()
            expected = {name: each[-1] for name, each in collector.model_vars.items() if each}
            expected["number of agents"] = len(model.agents)
            if collector.agent_reporters:
                agents = collector.get_agent_vars_dataframe()
                latest = agents.loc[agents.index[-1][0]].select_dtypes(["number", "bool"])
                expected |= {f"mean {name}": value for name, value in latest.mean().items()}
            assert {name: values[1, row] for name, values in ours.items()} == pytest.approx(
                {name: expected[name] for name in ours}, rel=1e-12, nan_ok=True
            )


class Base(mesa.Model):
    def __init__(self, *reporters, rng=None, **more):
        super().__init__(rng=rng)
        self.x = 0
        self.datacollector = mesa.DataCollector(*(reporters or [{"x": "x"}]), **more)

    def step(self):
        self.move()
        self.datacollector.collect(self)

    def move(self):
        self.x = self.random.random()


def last_values(kind, rounds=5, replications=3, record=(), **arguments):
    setup = setup_of("mesa", rounds=rounds, simulation={"kind": kind, **arguments})
    played = play(setup, range(replications), record if record == "all" else [])
    return {name: values[:, -1].tolist() for name, values in played.values.items()}


class Till(Base):
    def step(self):
        self.x = 4
        self.datacollector.collect(self)
        self.x = 0


BIRTHS = 0


class Tally(Base):
    total = 0

    def move(self):
        global BIRTHS
        BIRTHS += 1
        Tally.total += 1
        self.x = Tally.total + BIRTHS


class Runner(Walker):
    place = 30


class Mixed(Base):
    def __init__(self):
        super().__init__({}, None, {Walker: {"place": "place"}})
        Walker(self), Runner(self)


class Remembers(Base):
    def __init__(self):
        super().__init__()
        self.past = self.datacollector.model_vars["x"]

    def move(self):
        self.x = 1 if self.steps < 4 else np.sum(self.past)


class Clock(Base):
    """Its events come every 0.3, and it makes its own simulator."""

    def __init__(self, drives=False):
        super().__init__()
        self.drives, self.simulator = drives, DEVSimulator()
        self.simulator.setup(self)
        self.simulator.schedule_event_relative(self.ring, 0.3)

    def ring(self):
        self.x += 1
        self.simulator.schedule_event_relative(self.ring, 0.3)

    def move(self):
        if self.drives:
            self.simulator.run_for(1)


class Names(Base):
    def __init__(self, first=1, /, kind=1, scenario=1, rounds=1, user=1, _copy=1, random=1, **more):
        super().__init__()
        self.sum = first + kind + scenario + rounds + user + _copy + random + sum(more.values())

    def move(self):
        self.x = self.sum


@pytest.mark.parametrize(
    ("kind", "arguments", "expected"),
    [
        (Till, {}, 4),
        (Tally, {}, 10),
        (Mixed, {}, 0),
        (Remembers, {}, 6),
        (Clock, {}, 16),
        (Clock, {"drives": True}, 16),
        (Names, dict.fromkeys(["first", "kind_", "scenario", "_copy", "random", "n"], 2), 14),
    ],
)
def test_the_values_are_the_models_own(kind, arguments, expected):
    assert list(last_values(kind, **arguments).values()) == [[expected] * 3]
    assert (Tally.total, BIRTHS) == (0, 0)


class Regions(Base):
    def move(self):
        fixed, unseeded = mesa.Model(rng=7), [mesa.Model(), mesa.Model()]
        self.x = fixed.random.random()
        self.gap = unseeded[0].random.random() - unseeded[1].random.random()

    def __init__(self):
        super().__init__({"x": "x", "gap": "gap"})


def test_inner_models_keep_their_seeds_or_get_distinct_ones():
    values = last_values(Regions)
    assert values["x"] == [random.Random(7).random()] * 3
    assert len({0, *values["gap"]}) == 4
    assert values == last_values(Regions)


class Disturbed(Base):
    """Never collects, and has a reporter that draws and resets."""

    def __init__(self):
        super().__init__({"x": "x", "poll": lambda model: model.poll()})

    def poll(self):
        self.x = 0
        return self.random.random() + random.random() + self.rng.random()

    def step(self):
        self.x += self.random.random() + random.random() + self.rng.random()


def test_recording_never_changes_a_run():
    assert last_values(Disturbed) == last_values(Disturbed, record="all")


class Crowd(Base):
    def __init__(self):
        super().__init__({"x": "x"}, {"place": "place"}, tables={"log": ["x", "note"]})
        self.walkers = Walker.create_agents(self, 20)

    def move(self):
        super().move()
        self.walkers.set("place", self.x)
        self.datacollector.add_table_row("log", {"x": self.x, "note": object()})


def test_memory_does_not_grow_with_the_steps():
    def peak(rounds):
        tracemalloc.start()
        last_values(Crowd, rounds, 1)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(2)
    assert peak(1000) < peak(100) + 100_000  # the history of 900 steps has over a megabyte


def study(kind, out=None, **keys):
    scenario = {"model": "mesa", "rounds": 6, "replications": 3, "simulation": kind, **keys}
    return abm.run(scenario, out, 1, report=False, batch_size=2)


def test_agents_and_tables_are_kept_on_request_and_redone_if_lost(tmp_path):
    assert "only with keep" in study(Crowd).notes[0]
    study(Crowd, tmp_path, keep=["agents", "tables"], record=2)
    next(tmp_path.glob("cells/*table0.parquet")).unlink()
    results = study(Crowd, tmp_path, keep=["agents", "tables"], record=2)
    agents, log, records = results.kept(), results.kept("log"), results.records()
    assert len(agents) == 3 * 3 * 20
    assert agents.groupby(["replication", "round"])["place"].first().tolist() == list(records["x"])
    assert log["x"][1::2].tolist() == records["x"].tolist()
    with pytest.raises(InputError, match="did you mean 'log'"):
        results.kept("logs")


class Outcomes(Base):
    def __init__(self, rng=None, later=False):
        own = {
            "extinct": lambda m: m.steps > 1 and later,
            "winner": lambda m: "red" if m.steps > 1 else None,
        }
        age = {"age": lambda a: np.nan if a.unique_id == 1 else a.unique_id}
        super().__init__(own, {**age, "old": lambda a: False, "round": lambda a: 9}, rng=rng)
        Walker.create_agents(self, 3)


def test_events_missing_values_and_clashing_columns():
    scenario = {"model": "mesa", "rounds": 3, "replications": 20, "keep": ["agents"]}
    results = abm.run({**scenario, "simulation": Outcomes}, workers=1)
    summary, agents = results.cells[0].summary, results.kept("agents")
    assert summary["mean age"].mean == 2.5
    for never in summary["extinct"], summary["mean old"]:
        assert (never.mean, never.high) == (0, pytest.approx(1 - 0.025 ** (1 / 20)))
    assert summary["winner"].count == 0
    assert (set(agents["round"]), set(agents["round_"])) == ({1, 2, 3}, {9})
    with pytest.raises(TypeError, match="'extinct' gave True or False at first"):
        last_values(Outcomes, later=7)


class Fixed(Base):
    def move(self):
        self.x = random.Random(1).random()


class Erratic(Base):
    def move(self):
        self.x = np.random.default_rng().random() if self.steps == 6 else 0


class Blank(Base):
    def __init__(self):
        super().__init__({"x": "x", "y": lambda model: None})


@pytest.mark.parametrize(
    ("kind", "note"),
    [(Fixed, "is the same run"), (Erratic, "No seed reproduces"), (Blank, "'y' has no value")],
)
def test_doubtful_records_are_noted_and_can_still_be_extended(tmp_path, capsys, kind, note):
    study(kind, tmp_path)
    assert note in capsys.readouterr().err
    (stored,) = study(kind, tmp_path, replications=4).notes
    assert note in stored


def test_a_sound_model_has_no_note():
    assert study(Base).notes == []


@pytest.mark.parametrize(
    ("simulation", "message"),
    [
        ({"kind": Walk, "upp": 1}, "did you mean 'up'"),
        ({"kind": Walk, "up": "high"}, "simulation.up: should be a valid number"),
        ({"kind": Base, "rng": 1}, "set the scenario's seed"),
        ({"kind": mesa.Model}, "no DataCollector"),
        ({"kind": "Walk"}, "should name a class"),
    ],
)
def test_bad_input(simulation, message):
    with pytest.raises(InputError, match=message):
        study(simulation)
