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


def idle(page):
    page.wait_for_selector(".abm-figures:not(.abm-stale) img")


def enter(page, key, text):
    box = page.locator(f'[data-key="{key}"] input').first
    box.fill(text)
    box.press("Enter")


def choose(page, menu, option):
    menu.click()
    page.get_by_role("option", name=option, exact=True).click()


def saved(page, path):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as a scenario").click()
    download.value.save_as(path)
    return tomllib.loads(path.read_text("utf-8"))


def picture(page):
    return page.locator(".abm-figures img").last.get_attribute("src")


def drive(page, model, path):
    """Change a control, step, play, reset and save."""
    clock = page.get_by_text(re.compile(r"^(Step|Time): \d+$"))
    idle(page)
    enter(page, "seed", "77")
    playwright.expect(page.locator(".abm-status")).to_have_attribute("data-done", f"{model} 77")
    start, before = clock.inner_text(), picture(page)
    page.get_by_role("button", name="▶").click()
    playwright.expect(clock).not_to_have_text(start)
    playwright.expect(page.locator(".abm-figures img").last).not_to_have_attribute("src", before)
    page.get_by_role("button", name="Reset").click()
    playwright.expect(clock).to_have_text(start)
    if model == "bandit":  # a reset ends the playing, and stepping by hand still works
        page.wait_for_timeout(500)
        playwright.expect(clock).to_have_text(start, timeout=1000)
        page.get_by_role("button", name="Step", exact=True).click()
        playwright.expect(clock).not_to_have_text(start)
        page.get_by_role("button", name="Reset").click()
    scenario = saved(page, path)
    assert (scenario["model"], scenario["seed"], scenario["replications"]) == (model, 77, 4)
    assert abm.run(path, workers=1).complete


def test_every_model_is_played_changed_and_saved_without_the_network(tmp_path):
    playwright.expect.set_options(timeout=120_000)  # the first run of a model compiles it
    with served(MODELS) as (server, url), playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=BROWSER, args=QUIET).new_page()
        page.set_default_timeout(120_000)
        asked, errors = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("websocket", lambda connection: asked.append(connection.url))
        page.on("response", lambda answer: answer.status >= 400 and errors.append(answer.url))
        page.goto(url)
        for model in MODELS:
            choose(page, page.locator('[data-key="start"] .v-select'), model)
            playwright.expect(page.locator(".abm-status")).to_have_attribute(
                "data-done", re.compile(f"^{model} ")
            )
            drive(page, model, tmp_path / f"{model}.toml")

        choose(page, page.locator('[data-key="start"] .v-select'), "bandit")
        enter(page, "arms.means", '[0.2, "<b>high</b>"]')
        playwright.expect(page.locator(".abm-problem")).to_contain_text("<b>high</b>")
        playwright.expect(page.get_by_role("button", name="Save as a scenario")).to_be_disabled()
        enter(page, "arms.means", "[0.2, 0.8]")
        choose(page, page.locator('[data-key="planner.kind"] .v-select'), "epsilon_greedy")
        page.locator('[data-key="planner.epsilon"] .v-slider').click()
        playwright.expect(
            page.locator('[data-key="planner.epsilon"] input').first
        ).not_to_have_value("0.1")
        idle(page)
        scenario = saved(page, tmp_path / "changed.toml")
        assert scenario["planner"]["epsilon"] == pytest.approx(0.5, abs=0.05)
        assert scenario["arms"]["means"] == [0.2, 0.8]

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
