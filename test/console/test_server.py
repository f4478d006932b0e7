"""Who may connect, and what a slow viewer is sent."""

import asyncio
import json
import socket
import stat
import time

import aiohttp
import pytest

from seadet_ros.console.scene import CAMERA, SITUATION, Item
from seadet_ros.console.settings import ConsoleSettings
from seadet_ros.errors import InputError
from seadet_ros.ros.system import plan
from seadet_ros.settings.parameters import Parameters


def statuses(port, query="", **headers):
    """Of the page, and of the socket."""

    async def ask():
        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}", headers=headers) as session:
            async with session.get(f"/{query}") as page:
                pass
            try:
                async with session.ws_connect(f"/live{query}"):
                    return page.status, 101
            except aiohttp.WSServerHandshakeError as refusal:
                return page.status, refusal.status

    return asyncio.run(ask())


def converse(boat, talk):
    async def connect():
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(f"{boat.server.url}live") as link,
        ):
            return await asyncio.wait_for(talk(link), 30)

    return asyncio.run(connect())


def test_by_default_it_serves_this_computer_alone_and_no_other_site(served):
    with served().running() as boat:
        assert boat.server.url == f"http://127.0.0.1:{boat.port}/"
        assert statuses(boat.port) == statuses(boat.port, Host="localhost:9000") == (200, 101)
        for origin in ("http://other.example", "null", f"http://127.0.0.1:{boat.port + 1}"):
            assert statuses(boat.port, Origin=origin) == (403, 403)
        rebound = f"other.example:{boat.port}"
        assert statuses(boat.port, Host=rebound, Origin=f"http://{rebound}") == (403, 403)
    with ConsoleSettings(console_port=boat.port).listening_socket() as listening:
        assert listening.getsockname()[0] == "127.0.0.1"


def test_given_an_address_everything_needs_the_token_which_lasts_and_is_private(
    served, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with served(console_address="127.0.0.1").running() as boat:
        query = boat.server.url.rpartition("/")[2]
        assert statuses(boat.port, query) == (200, 101)
        for wrong in ("", "?token=", query[:-1], "?token=%C3%A9%FF"):
            assert statuses(boat.port, wrong) == (401, 401)
        assert statuses(boat.port, query, Origin="http://other.example") == (403, 403)
    assert served(console_address="127.0.0.1").server.url.endswith(query)
    assert stat.S_IMODE((tmp_path / "seadet_ros/console_token").stat().st_mode) == 0o600


def test_a_users_token_file_may_come_from_windows_but_may_not_be_short(tmp_path):
    settings = ConsoleSettings(
        console_address="127.0.0.1", console_token_file=str(tmp_path / "token")
    )
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfa long & secret word\r\n")
    assert settings.url(settings.token()).endswith("?token=a%20long%20%26%20secret%20word")
    (tmp_path / "token").write_text("short")
    with pytest.raises(InputError, match="at least 16"):
        settings.token()


def test_a_port_that_was_asked_for_and_is_taken_stops_the_launch():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        parameters = Parameters()
        parameters.set({"console": True, "console_port": taken.getsockname()[1]})
        with pytest.raises(InputError, match="cannot listen on"):
            plan(parameters, stages=())


def test_commands_are_obeyed_unless_they_are_late_or_malformed(served):
    async def talk(link):
        now_s, _ = await link.receive_json()
        wrong = (
            [now_s - 60, "select", "7"],
            [now_s, "enable", "no"],
            [now_s, "select", "7; x"],
            {},
        )
        for text in (*map(json.dumps, wrong), "[" * 1000, json.dumps([now_s, "enable", False])):
            await link.send_str(text)
        while not boat.asked:
            await asyncio.sleep(0.01)

    with served().running() as boat:
        converse(boat, talk)
    assert boat.asked == [("enable", False)]
    assert boat.skipped == [
        "the link held it up for too long",
        *["it is not one that the page sends"] * 4,
    ]


def test_a_slow_viewer_gets_tracks_between_a_pictures_pieces_and_then_only_the_newest_picture(
    served,
):
    def show(number):
        boat.show_item(Item(CAMERA, "eye", lambda: number, lambda: bytes(100_000)))
        boat.show_item(Item(SITUATION, "", lambda: number))

    async def talk(link):
        await link.receive()
        await link.send_str("ack")
        show(0)
        while (await link.receive()).type is not aiohttp.WSMsgType.BINARY:
            await link.send_str("ack")
        for number in range(1, 200):
            show(number)
        await link.send_str("ack")
        pictures, pieces, before_tracks = [], 1, None
        async for message in link:
            await link.send_str("ack")
            if isinstance(message.data, str):
                before_tracks = pieces if "199]" in message.data[-6:] else before_tracks
                continue
            pieces += 1
            pictures += [message.data[1:].partition(b"\n")[0]] * (b"\n" in message.data)
            if pictures and pictures[-1].endswith(b"199]") and message.data[0]:
                return pictures, pieces, before_tracks
            await asyncio.sleep(0.02)
        return pytest.fail("the link closed")

    with served().running() as boat:
        pictures, pieces, before_tracks = converse(boat, talk)
    assert (len(pictures), pieces) == (1, 26)
    assert before_tracks < 13


def test_a_viewer_that_answers_nothing_is_sent_little_and_then_dropped(served, monkeypatch):
    monkeypatch.setattr("seadet_ros.console.viewer._GONE_S", 1)

    async def talk(link):
        for number in range(50):
            boat.show_item(Item(CAMERA, "eye", dict, lambda: bytes(100_000)))
            boat.show_item(Item(SITUATION, "", lambda number=number: number))
            time.sleep(0.002)
        return [message async for message in link]

    with served().running() as boat:
        assert 1 <= len(converse(boat, talk)) <= 6
        assert (boat.is_watched, boat.server.viewers) == (False, set())
