import os
import shutil
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace

import mujoco
import numpy as np
import pytest

from benchmarks.rig.processes import Process
from rpl_sim2sim import Command, Conditions, Session
from rpl_sim2sim.course.boxes import Box
from rpl_sim2sim.sim.terrain import BARRIER_RGBA
from rpl_sim2sim.viewers import Browser, Page
from rpl_sim2sim.viewers.replay import Replay

pytest.importorskip("viser")

BALL = "<mujoco><worldbody><body pos='1 2 3'><freejoint/><geom size='0.1'/></body></worldbody></mujoco>"
UPGRADE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
RELEASED_RECORDING = Path(__file__).parents[1] / "released" / "walk.rec"


@pytest.fixture(scope="module")
def port():
    with closing(Page(mujoco.MjModel.from_xml_string(BALL), port=0)) as page:
        yield int(page.url.rpartition(":")[2])


def ask(port, headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
        connection.request("GET", "/", headers=headers)
        return connection.getresponse()


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="needs Linux's table of sockets")
def test_it_listens_on_loopback_only(port):
    rows = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()]
    listening = {row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{port:04X}")}
    assert listening == {f"0100007F:{port:04X}"}


@pytest.mark.parametrize("host", ["localhost:8080", "127.0.0.1:9000", "[::1]:9000"])
def test_its_own_page_is_served_on_any_port_of_a_tunnel_but_never_in_a_frame(port, host):
    page = ask(port, {"Host": host})
    assert page.status == 200 and page.headers["Content-Security-Policy"] == "frame-ancestors 'none'"
    assert ask(port, {"Host": host, "Origin": f"http://{host}", **UPGRADE}).status == 101


@pytest.mark.parametrize(
    ("host", "origin"),
    [
        ("localhost:8080", "https://example.org"),
        ("localhost:8080", "http://localhost:3000"),
        ("localhost:8080", "null"),
        ("example.org:8080", "http://example.org:8080"),
        ("localhost.example.org", "http://localhost.example.org"),
        ("[", "http://["),
    ],
)
def test_other_pages_and_other_names_are_refused(port, host, origin):
    headers = {"Host": host, "Origin": origin}
    assert ask(port, headers).status == ask(port, {**headers, **UPGRADE}).status == 403


def test_boxes_are_turned_and_placed():
    from rpl_sim2sim.viewers.shapes import box_mesh

    vertices_m, faces = box_mesh([Box((0, 0, 0), (1, 1, 1)), Box((5, 0, 0), (2, 1, 3), (0.5**0.5, 0, 0, 0.5**0.5))])
    second_m = vertices_m[faces[12:]].reshape(-1, 3)
    np.testing.assert_allclose([second_m.min(axis=0), second_m.max(axis=0)], [(4, -2, -3), (6, 2, 3)])


def test_a_courses_barriers_and_a_buildings_walls_are_glass():
    from rpl_sim2sim.viewers.shapes import body_meshes

    corners = " ".join(f"{x} {y} {z}" for x in (0, 1) for y in (0, 2) for z in (0, 3))
    barrier = " ".join(map(str, BARRIER_RGBA))
    model = mujoco.MjModel.from_xml_string(
        f"""<mujoco><asset><mesh name="house" vertex="{corners}"/></asset><worldbody>
        <geom type="box" size="1 1 1" pos="0 0 -1"/><geom type="mesh" mesh="house"/>
        <geom type="box" size="0.5 0.5 0.5" rgba="{barrier}"/></worldbody></mujoco>"""
    )
    solids, glass = body_meshes(model)
    assert (solids[0].area, glass.area) == pytest.approx((24 + 2, 6 + 20))


def test_a_session_is_shown_with_its_depth_and_its_figures(flat):
    panels = []
    page = SimpleNamespace(is_watched=True, is_scene_due=False, is_panel_due=True)
    page.show_panel = lambda *parts: panels.append(parts)
    with Session(course=flat(4, 1), conditions=Conditions(blind=True)) as session:
        session.reset()
        snapshot = session.step(Command((0.3, 0, 0)))
        Browser(page, session.model, session.policy).show(snapshot)
    ((figures, pictures, charts),) = panels
    assert figures["mode"] == "running, walking" and figures["speed"].endswith("commanded 0.30")
    assert list(pictures) == ["Cameras: front, back", "Given to the network"]
    assert sum(charts["Foot force (N)"].values()) == pytest.approx(330, rel=0.4)
    assert list(charts["Foot force (N)"].values()) == pytest.approx(snapshot.foot_forces_n.mean(axis=0))


def test_a_released_recording_plays_and_obeys_its_keys(monkeypatch):
    monkeypatch.setattr(Page, "is_panel_due", True)
    replay = Replay(RELEASED_RECORDING, port=0)
    with closing(replay.page) as page:
        replay.step()
        assert "idle" in page._figures.content
        page._keys.extend([" ", "right"])
        for _ in range(2):
            replay.step()
            assert "0.50 m/s forward" in page._figures.content


@pytest.mark.skipif(not os.environ.get("RPL_TEST_BROWSER"), reason="takes a minute: set RPL_TEST_BROWSER=1")
def test_keys_in_a_real_browser_drive_the_robot_and_it_stands_when_the_page_closes(flat):
    playwright = pytest.importorskip("playwright.sync_api")
    demo = Process("injector", "demo", "--drive", "--web", "--port", 0, "--course", flat(60, 1))
    with closing(demo), playwright.sync_playwright() as driver:
        demo.expect("releases the band")
        url = next(line for line in demo.lines if "open http" in line).split()[-1]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"])
        tab = browser.new_page(viewport={"width": 800, "height": 500})
        tab.set_default_timeout(90_000)
        tab.goto(url)
        for keys, shown in [("", "idle"), ("g", "running, standing"), ("9r", "running, walking")]:
            tab.keyboard.type(keys)
            tab.get_by_text(shown).first.wait_for()
        tab.keyboard.type("ww")
        tab.get_by_text("commanded 0.20").wait_for()
        tab.close()
        demo.expect("standing: the page is closed")
