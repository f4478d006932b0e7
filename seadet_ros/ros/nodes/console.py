"""The operator's page as a node. It subscribes to nothing until someone looks."""

import asyncio
import time
from contextlib import suppress

from std_srvs.srv import SetBool

from seadet_ros.console.scene import SHOWN_TOPICS, Scene
from seadet_ros.console.server import Server
from seadet_ros.console.settings import ConsoleSettings
from seadet_ros.errors import InputError
from seadet_ros.ros.messages.awareness import read_health
from seadet_ros.ros.messages.common import Message
from seadet_ros.ros.nodes.base import BaseNode
from seadet_ros.ros.nodes.executor import Executor
from seadet_ros.ros.nodes.parameters import declare

_POLL_S, _SPIN_S = 0.04, 0.5
"""Topics are read this often while someone looks. Timers and parameters are served less often."""


class ConsoleNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("console")
        self._scene, self._server = Scene(), Server(declare(self, ConsoleSettings), self)
        self._switch = self.create_client(SetBool, "pod/enable")
        self.advertise("cue/select", "alerts/acknowledge")
        self.listen(self._show, *SHOWN_TOPICS)
        self.listen(self._show_health, "/diagnostics")
        self.watch(False)

    def run(self, executor: Executor) -> None:
        asyncio.run(self._serve(executor))

    def facts(self) -> dict[str, object]:
        return {"viewers": len(self._server.viewers)}

    def watch(self, is_watched: bool) -> None:
        for listener in self.listeners.values():
            listener.wanted = is_watched
            listener.review()

    def select(self, track_id: str) -> None:
        self._tell("cue/select", track_id)

    def acknowledge(self, key: str) -> None:
        self._tell("alerts/acknowledge", key)

    def enable_pod(self, is_enabled: bool) -> None:
        """The page sees the answer in the next situation."""
        if not self._switch.service_is_ready():
            raise InputError("the cueing node is not running")
        self._switch.call_async(SetBool.Request(data=is_enabled))

    def _tell(self, topic: str, text: str) -> None:
        if not self.outlets[topic].get_subscription_count():
            raise InputError("the cueing node is not running")
        self.publish(topic, {"data": text})

    async def _serve(self, executor: Executor) -> None:
        async with self._server.serving():
            # Not through the logger, which would publish the token on /rosout.
            with suppress(OSError):
                print(f"The console is at {self._server.url}", flush=True)
            spun_at = 0.0
            while not self.finished:
                with self.surviving("a callback"):
                    self.catch_up(*self.listeners)
                    if time.monotonic() - spun_at >= _SPIN_S:
                        spun_at = time.monotonic()
                        for _ in range(3):
                            executor.spin_once(timeout_sec=0)
                await asyncio.sleep(_POLL_S if self._server.viewers else _SPIN_S)

    def _show(self, value: object) -> None:
        for item in self._scene.add(value, time.monotonic()):
            self._server.show(item)

    def _show_health(self, diagnostics: Message) -> None:
        for health in read_health(diagnostics):
            self._show(health)
