import asyncio
import socket
import threading
from contextlib import contextmanager
from functools import cache

import pytest
from fleet import report, static
from making import SECOND
from passage import Passage

from seadet_ros.console.scene import Scene
from seadet_ros.console.server import Server
from seadet_ros.console.settings import ConsoleSettings
from seadet_ros.nmea.ais import AisSentences


class Served:
    """A server on a thread of its own, with a boat that notes what it is asked."""

    def __init__(self, **settings):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.server = Server(ConsoleSettings(console_port=self.port, **settings), self)
        self.asked, self.skipped, self.is_watched, self._scene = [], [], False, Scene()

    def watch(self, is_watched):
        self.is_watched = is_watched

    def select(self, track_id):
        self.asked.append(("select", track_id))

    def enable_pod(self, is_enabled):
        self.asked.append(("enable", is_enabled))

    def acknowledge(self, key):
        self.asked.append(("acknowledge", key))

    def skip(self, what, why):
        self.skipped.append(why)

    def show(self, *values):
        for value in values:
            for item in self._scene.add(value, 0):
                self.show_item(item)

    def show_item(self, item):
        self._loop.call_soon_threadsafe(self.server.show, item)

    @contextmanager
    def running(self):
        async def serve():
            self._loop = asyncio.get_running_loop()
            async with self.server.serving():
                started.set()
                await asyncio.to_thread(ended.wait)

        started, ended = threading.Event(), threading.Event()
        (thread := threading.Thread(target=asyncio.run, args=[serve()])).start()
        try:
            assert started.wait(30)
            yield self
        finally:
            ended.set()
            thread.join()


@pytest.fixture
def served():
    return Served


@cache
def _passage():
    def with_ais(fix, time_s):
        heard = report(-900 + 100j, 5), static(shipname="<IMG SRC=X ID=THEIRS>"[:20])
        return [fix, AisSentences(sum((each.lines for each in heard), ()))] if time_s == 5 else fix

    return Passage().sail(30, {"guard_zones": (0, 90, 0, 10, 300, 20, 100, 880)}, fix=with_ais)


@pytest.fixture
def passage():
    """Past a buoy, which comes into a guard zone, and a ship whose name is markup. Times and values."""
    return [(round(time_s * SECOND), value) for time_s, value in _passage().outputs]
