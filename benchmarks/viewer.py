"""Stands in for a browser that has the console open."""

import asyncio
import json
import time
from collections import defaultdict
from contextlib import suppress

import aiohttp


class Viewer:
    def __init__(self, bits_per_s=float("inf")):
        """It takes each message as slowly as a link of this speed would deliver it."""
        self._bits_per_s, self._pieces = bits_per_s, b""
        self.messages = self.bytes = 0
        self.arrivals = defaultdict(list)
        """For situations and camera pictures: when each arrived, and its stamp."""

    async def watch(self, address, seconds=None):
        """For so long, or until the console closes."""
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._listen(address), seconds)

    async def _listen(self, address):
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(f"{address}live", max_msg_size=0) as link,
        ):
            async for message in link:
                if message.type is aiohttp.WSMsgType.ERROR:
                    raise message.data
                await asyncio.sleep(8 * len(message.data) / self._bits_per_s)
                self._take(message.data)
                await link.send_str("ack")

    def _take(self, data):
        self.messages, self.bytes, item = self.messages + 1, self.bytes + len(data), None
        if isinstance(data, str):
            item = json.loads(data)[1]
        else:
            self._pieces += data[1:]
            if data[0]:
                item, self._pieces = json.loads(self._pieces.partition(b"\n")[0]), b""
        if item and item[0] in ("situation", "camera"):
            self.arrivals[item[0]].append((time.monotonic(), item[2]["stamp_s"]))
