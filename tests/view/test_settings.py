"""The view's controls and figures, without a browser."""

import subprocess
import sys
import threading

import numpy as np
import pytest

import abm
from abm import InputError
from abm.experiment.scenarios.reading import read_study
from abm.experiment.scenarios.sources import shipped
from abm.view import starting_points
from abm.view.recording import Cancelled, record
from abm.view.settings import Settings
from tests.support import bandit

pytest.importorskip("solara")


def start(scenario):
    return next(iter(starting_points(scenario, {}).values()))


def control(settings, name):
    return next(each for each in settings.controls() if each.name == name)


@pytest.mark.parametrize("name", shipped())
def test_a_saved_cell_is_the_same_setup_and_each_box_takes_its_own_text(tmp_path, name):
    study = read_study(name, {})
    settings = next(iter(Settings.of_study(study).values()))
    for each in settings.controls():
        settings = (
            settings.changed(each, each.value) if each.options else settings.typed(each, each.text)
        )
    (tmp_path / "s.toml").write_text(settings.scenario(), "utf-8")
    (cell,) = read_study(tmp_path / "s.toml", {}).cells
    assert cell.setup.describe() == study.cells[0].setup.describe()


def test_cells_that_differ_late_in_a_long_value_are_all_on_the_menu():
    means = [[0.125] * 9 + [last] for last in (0.5, 0.6)]
    assert len(starting_points(bandit(sweep={"arms.means": means}), {})) == 2


def test_every_kind_on_a_menu_gives_a_setup_or_a_message():
    for name in (name for name in shipped() if name.startswith("start_")):
        settings = start(name)
        for menu in (each for each in settings.controls() if each.key[-1] == "kind"):
            for option in menu.options:
                changed = settings.changed(menu, option)
                assert control(changed, menu.name).value == option
                try:
                    assert changed.setup().rounds
                except InputError as error:
                    message = str(error)
                    assert "\n" not in message


@pytest.mark.parametrize("text", ["evil.py:Rule", '[{ kind = "os:Thing" }]', '{ path = "/etc" }'])
def test_a_box_cannot_name_code_or_a_file(text):
    settings = start(bandit())
    with pytest.raises(InputError, match="set in the scenario"):
        settings.typed(control(settings, "arms.means"), text)
    with pytest.raises(InputError, match="not one of the choices"):
        settings.changed(control(settings, "planner.kind"), text)


def test_what_is_shown_is_what_a_run_records():
    scenario, shown = bandit(replications=50, record=2), []
    record(start(scenario).setup(), 50, shown.append, threading.Event())
    regret = abm.run(scenario, workers=1).records()["regret"].to_numpy().reshape(50, 100)
    assert [frame.metrics["regret"] for frame in shown[-1].frames] == regret[0].tolist()
    mean, low, high = shown[-1].spreads["regret"]
    np.testing.assert_allclose(mean, regret.mean(axis=0))
    np.testing.assert_array_equal([low, high], np.quantile(regret, [0.1, 0.9], 0, method="nearest"))
    (cancel := threading.Event()).set()
    with pytest.raises(Cancelled):
        record(start(scenario).setup(), 50, shown.append, cancel)


def test_a_notebook_shows_the_view_and_asks_nothing_of_the_network(tmp_path):
    cells = [
        "import sys; asked = []\n"
        "sys.addaudithook(lambda event, given: event == 'socket.getaddrinfo' and refuse(given))\n"
        "def refuse(given): asked.append(given); raise OSError",
        "from abm.view import view; view('start_cascade')",
        "import gc, ipyvuetify, ipywidgets, abm.view.session as ours\n"
        "def every(kind): return [o for o in gc.get_objects() if type(o) is kind]\n"
        "(box,) = [b for b in every(ipyvuetify.TextField) if b.comm and b.label == 'seed']\n"
        "box.fire_event('change', '7')\n"
        "for each in every(ours.Simulation): each.join()\n"
        "for each in every(ours.Bell): each.heard.value = 1\n"  # as a browser would
        "done = [html.attributes.get('data-done') for html in every(ipyvuetify.Html)]\n"
        "assert 'cascade 7' in done and every(ipywidgets.Image) and not asked, (done, asked)",
    ]
    code = (
        "import os, nbclient, nbformat.v4 as v4\n"
        "del os.environ['PYTEST_CURRENT_TEST']\n"  # under which Solara is quieter than for users
        f"book = v4.new_notebook(cells=[v4.new_code_cell(cell) for cell in {cells}])\n"
        "assert 'solara.dev' not in str(nbclient.execute(book))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-2000:]
