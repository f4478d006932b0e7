"""Serves the operator's page, and lets in only those who may see it."""

import asyncio
import json
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Protocol

from aiohttp import WSMsgType, web

from seadet_ros.console.page import render
from seadet_ros.console.scene import PORTRAIT, Item
from seadet_ros.console.settings import LOOPBACK, ConsoleSettings
from seadet_ros.console.viewer import Viewer
from seadet_ros.errors import InputError

MOST_VIEWERS = 16
_MOST_PORTRAITS, _LONGEST_COMMAND = 200, 1024
_OLDEST_COMMAND_S = 3.0
"""A command that a failing link has held up for longer is no longer what the operator wants."""
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Boat(Protocol):
    """What the page can ask for."""

    def watch(self, is_watched: bool) -> None: ...
    def select(self, track_id: str) -> None: ...
    def enable_pod(self, is_enabled: bool) -> None: ...
    def acknowledge(self, key: str) -> None: ...
    def skip(self, what: str, why: str) -> None: ...


class Server:
    def __init__(self, settings: ConsoleSettings, boat: Boat) -> None:
        self._settings, self._boat, self._token = settings, boat, settings.token()
        self._page = "".join(render("live", source=settings.console_source))
        self.url = settings.url(self._token)
        self.viewers: set[Viewer] = set()
        self._portraits: dict[str, Item] = {}
        """For a viewer who joins another. All else soon comes again."""

    def show(self, item: Item) -> None:
        if item.kind == PORTRAIT:
            self._portraits.pop(item.name, None)
            self._portraits[item.name] = item
            if len(self._portraits) > _MOST_PORTRAITS:
                del self._portraits[next(iter(self._portraits))]
        for viewer in self.viewers:
            viewer.offer(item)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        app = web.Application(middlewares=[self._guard])
        app.add_routes([web.get("/", self._serve_page), web.get("/live", self._serve_viewer)])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.SockSite(runner, self._settings.listening_socket()).start()
            yield
        finally:
            await runner.cleanup()

    @web.middleware
    async def _guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        """Another site's script shows its origin, and a name that it has pointed at us shows as the host."""
        origin = request.headers.get("Origin")
        if origin not in (None, f"http://{request.host}", f"https://{request.host}"):
            raise web.HTTPForbidden(text="Another site may not use the console.")
        if self._token:
            given = request.query.get("token", "").encode(errors="replace")
            if not secrets.compare_digest(given, self._token.encode()):
                raise web.HTTPUnauthorized(
                    text="Open the address that the console printed, with its token."
                )
        elif request.host.lower().partition(":")[0] not in (LOOPBACK, "localhost"):
            raise web.HTTPForbidden(text="Open it as localhost, or set console_address.")
        return await handler(request)

    async def _serve_page(self, _: web.Request) -> web.Response:
        return web.Response(text=self._page, content_type="text/html", headers=_HEADERS)

    async def _serve_viewer(self, request: web.Request) -> web.WebSocketResponse:
        if len(self.viewers) >= MOST_VIEWERS:
            raise web.HTTPServiceUnavailable(text=f"There are {MOST_VIEWERS} viewers already.")
        socket = web.WebSocketResponse(max_msg_size=_LONGEST_COMMAND, timeout=1)
        await socket.prepare(request)
        self.viewers.add(viewer := Viewer(socket, self._portraits.values()))
        self._boat.watch(True)
        tasks = [
            asyncio.create_task(each)
            for each in (viewer.send_until_gone(), self._hear(socket, viewer))
        ]
        try:
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ended.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            self.viewers.remove(viewer)
            self._boat.watch(bool(self.viewers))
        return socket

    async def _hear(self, socket: web.WebSocketResponse, viewer: Viewer) -> None:
        async for message in socket:
            if message.data == "ack":
                viewer.note_answer()
            elif message.type is WSMsgType.TEXT:
                try:
                    self._obey(message.data)
                except InputError as error:
                    self._boat.skip("a command", str(error))
                    viewer.offer(Item("refusal", "", str(error).strip))

    def _obey(self, text: str) -> None:
        try:
            command = json.loads(text)
        except (ValueError, RecursionError):
            command = None
        match command:
            case [int() | float() as seen_s, _, _] if (
                not seen_s > time.monotonic() - _OLDEST_COMMAND_S
            ):
                raise InputError("the link held it up for too long")
            case [int() | float(), "select", str(track_id)] if track_id.isdecimal() or not track_id:
                self._boat.select(track_id)
            case [int() | float(), "enable", bool(is_enabled)]:
                self._boat.enable_pod(is_enabled)
            case [int() | float(), "acknowledge", str(key)] if key.isprintable():
                self._boat.acknowledge(key)
            case _:
                raise InputError("it is not one that the page sends")
