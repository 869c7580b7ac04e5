"""The view in a real browser. One server holds the starter scenario of every model."""

import contextlib
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import tomllib
import urllib.error
import urllib.request

import psutil
import pytest

import abm
from abm.core.setup import Setup
from abm.experiment.scenarios.sources import shipped
from tests.support import command

playwright = pytest.importorskip("playwright.sync_api")
BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(not BROWSER, reason="needs Chromium or Chrome")

MODELS = [name for name in sorted(Setup.kinds) if f"start_{name}" in shipped()]
SERVER = """
import json, sys

def hear(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print("asked the network:", event, arguments, file=sys.stderr)

sys.addaudithook(hear)
import abm.cli, abm.view

one, models = abm.view.starting_points, json.loads(sys.argv.pop())
abm.view.starting_points = lambda *_: {
    name: next(iter(one(f"start_{name}", {"replications": 4}).values())) for name in models
}
abm.cli.main()
"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
QUIET += ["--disable-gpu"]  # which would be simulated
STILL = "*, ::before, ::after { transition: none !important; animation: none !important }"
CLOCK = r"document.body.textContent.match(/(?:Step|Time): (\d+)/)[1]"
PICTURES = "[...document.querySelectorAll('.abm-figures img')].map(each => each.src).join()"


@contextlib.contextmanager
def served(models):
    line = [sys.executable, "-c", SERVER, "view", "any", "--port", "0", json.dumps(models)]
    server = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    try:
        yield server, re.search(r"http://\S+", server.stdout.readline())[0]
        server.send_signal(signal.SIGINT)
        assert (server.communicate(timeout=60)[1], server.returncode) == ("", 0)
    finally:
        server.kill()


def until(page, condition, argument=None):
    """Playwright's own waits back off to a look a second."""
    page.wait_for_function(f"it => {condition}", arg=argument, polling=25)


def simulated(page, model, seed):
    status = "document.querySelector('.abm-status')?.dataset.done"
    until(page, f"{status} == it", f"{model} {seed}")


def enter(page, key, text):
    box = page.locator(f'[data-key="{key}"] input').first
    box.fill("")
    box.press_sequentially(text)  # faster than the server answers
    box.press("Enter")


def choose(page, key, option):
    page.locator(f'[data-key="{key}"] .v-select__slot').dispatch_event("click")
    page.get_by_role("option", name=option, exact=True).dispatch_event("click")


def press(page, button):
    page.locator("button:enabled", has_text=button).dispatch_event("click")


def saved(page, path):
    with page.expect_download() as download:
        page.get_by_role("link", name="Save as a scenario").click()
    download.value.save_as(path)
    return tomllib.loads(path.read_text("utf-8"))


def drive(page, model, path):
    """Change a control, play, reset, save, and run what was saved."""
    choose(page, "start", model)
    until(page, "document.querySelector(it)", f'[data-start="{model}"] [data-key="seed"] input')
    enter(page, "seed", "77")
    simulated(page, model, 77)
    start = page.evaluate(f"[{CLOCK}, {PICTURES}]")
    press(page, "▶")
    until(page, f"{CLOCK} != it[0] && {PICTURES} != it[1]", start)
    press(page, "Reset")
    until(page, f"{CLOCK} == it[0]", start)
    scenario = saved(page, path)
    assert (scenario["model"], scenario["seed"], scenario["replications"]) == (model, 77, 4)
    assert abm.run(path, workers=1).complete


def hurry(page, path):
    """Change models and controls while it plays, without waiting for any answer."""
    press(page, "▶")
    for model in ["oligopoly", "cascade", "mdp", "pricing", "bandit"]:
        choose(page, "start", model)
    enter(page, "arms.means", '[0.2, "<b>high</b>"]')
    playwright.expect(page.locator(".abm-problem")).to_contain_text("<b>high</b>")
    assert page.locator(".v-btn--disabled", has_text="Save as a scenario").count() == 1
    enter(page, "arms.means", "[0.2, 0.8]")
    choose(page, "planner.kind", "epsilon_greedy")
    page.locator('[data-key="planner.epsilon"] .v-slider').click()
    press(page, "Reset")
    for seed in "1", "12", "12345":
        enter(page, "seed", seed)
    simulated(page, "bandit", 12345)
    scenario = saved(page, path)
    assert scenario["planner"]["epsilon"] == pytest.approx(0.5, abs=0.05)
    assert scenario["arms"]["means"] == [0.2, 0.8]
    box = page.locator('[data-key="planner.epsilon"] input').first
    assert float(box.input_value()) == scenario["planner"]["epsilon"]
    assert page.evaluate(CLOCK) == "20"  # the reset ended the playing
    press(page, "Step")
    until(page, f"{CLOCK} == '40'")


def test_every_model_is_played_changed_and_saved_without_the_network(tmp_path):
    playwright.expect.set_options(timeout=120_000)  # the first run of a model compiles it
    with served(MODELS) as (server, url), playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=BROWSER, args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 500})
        page.set_default_timeout(120_000)
        asked, errors = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("websocket", lambda connection: asked.append(connection.url))
        page.on("response", lambda answer: answer.status >= 400 and errors.append(answer.url))
        page.goto(url)
        page.add_style_tag(content=STILL)
        for model in MODELS:
            drive(page, model, tmp_path / f"{model}.toml")
        hurry(page, tmp_path / "changed.toml")

        home = url.removeprefix("http")
        assert [each for each in asked if not re.match(f"(http|ws){home}/|blob:|data:", each)] == []
        assert errors == []
        listening = [
            c.laddr.ip for c in psutil.Process(server.pid).net_connections() if not c.raddr
        ]
        assert listening == ["127.0.0.1"]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for header in ({"Origin": "http://elsewhere.invalid"}, {"Host": "elsewhere.invalid"}):
            with pytest.raises(urllib.error.HTTPError, match="403"):
                direct.open(urllib.request.Request(url, headers=header))


def test_a_port_that_is_taken_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = command("view", "start_cascade", "--port", taken.getsockname()[1])
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "give another as --port" in done.stderr
