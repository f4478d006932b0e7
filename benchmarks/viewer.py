"""Stands in for a browser that has the console open."""

import asyncio

import aiohttp


class Viewer:
    def __init__(self):
        self.messages = self.bytes = 0

    def watch(self, address):
        """Until the console closes. It sends its next message once the last has been answered."""
        asyncio.run(self._watch(address))

    async def _watch(self, address):
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(f"{address}live", max_msg_size=0) as link,
        ):
            async for message in link:
                if message.type is aiohttp.WSMsgType.ERROR:
                    raise message.data
                self.messages += 1
                self.bytes += len(message.data)
                await link.send_str("ack")
