"""Streams to Chromium through a link that loses packets and then narrows, and prints what Chromium saw as JSON.

It runs in a network namespace of its own, which has nothing but loopback.
"""

import asyncio
import itertools
import json
import os
import signal
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import aioice.ice
import numpy as np
from aiortc import RTCConfiguration, RTCPeerConnection, RTCSessionDescription, rtp

from warpenc.aiortc import add_track

NARROW_KILOBITS = 300


class Link:
    """Carries the sender's RTP at a limited rate, or loses it for good."""

    def __init__(self, transport):
        self.kilobits = 100_000
        self.is_broken = False
        self._free_at = 0
        self._send, transport._send_rtp = transport._send_rtp, self._carry
        self._queue = asyncio.Queue()
        self._task = asyncio.create_task(self._deliver())

    async def _carry(self, data):
        if rtp.is_rtcp(data):
            await self._send(data)
        elif not self.is_broken and self._free_at < time.monotonic() + 1:
            self._free_at = max(self._free_at, time.monotonic()) + 8 * len(data) / 1000 / self.kilobits
            self._queue.put_nowait((self._free_at, data))

    async def _deliver(self):
        while True:
            due, data = await self._queue.get()
            await asyncio.sleep(due - time.monotonic())
            await self._send(data)


class Call:
    def __init__(self):
        self.connection = RTCPeerConnection(RTCConfiguration(iceServers=[]))
        self.colour = (200, 60, 40)
        settings = {"bitrate": 900, "max_bitrate": 900, "preset": "veryfast", "scenecut": 0}
        self.track = add_track(self.connection, self._frames(), **settings)
        self.seen = {"framesDecoded": 0}

    def _frames(self):
        """Noise, which takes all the bits that it is given, with a flat corner."""
        noise = np.random.default_rng(1).integers(90, 160, (30, 96, 160, 3), np.uint8)
        for frame in itertools.cycle(noise):
            frame[:32, :32] = self.colour
            yield frame

    async def post(self, path, body):
        if path == "/stats":
            self.seen = body
            return {}
        await self.connection.setRemoteDescription(RTCSessionDescription(**body))
        await self.connection.setLocalDescription(await self.connection.createAnswer())
        return {"type": "answer", "sdp": self.connection.localDescription.sdp}

    async def until(self, condition):
        for _ in range(600):
            if condition():
                return self.seen | {"aim": self.track.bitrate}
            await asyncio.sleep(0.1)
        raise TimeoutError(f"Chromium saw {self.seen}, and the track aims at {self.track.bitrate} kb/s")

    async def frames_later(self, count):
        start = self.seen
        end = await self.until(lambda: self.seen["framesDecoded"] >= start["framesDecoded"] + count)
        size, milliseconds = (end[key] - start.get(key, 0) for key in ("bytesReceived", "timestamp"))
        return end | {"kilobits": 8 * size / milliseconds}

    async def run(self):
        await self.frames_later(30)
        stages = {"wide": await self.frames_later(60)}
        link, sender = Link(self.track.sender.transport), self.track.sender
        sender._retransmit = lambda _: asyncio.sleep(0)
        link.is_broken, self.colour = True, (40, 180, 90)
        await asyncio.sleep(0.3)
        link.is_broken = False
        stages["after loss"] = await self.frames_later(45)

        link.kilobits = NARROW_KILOBITS
        await self.until(lambda: self.track.bitrate < NARROW_KILOBITS)
        await self.frames_later(45)
        stages["narrow"] = await self.frames_later(60)
        link.kilobits = 100_000
        await self.until(lambda: self.track.bitrate > 1.5 * NARROW_KILOBITS)
        return stages | {"wide again": await self.frames_later(60)}


async def main():
    call, loop = Call(), asyncio.get_running_loop()

    class Handler(BaseHTTPRequestHandler):
        def reply(self, body):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + body)

        def do_GET(self):
            self.reply(Path(__file__).with_name("webrtc_viewer.html").read_bytes())

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.reply(json.dumps(asyncio.run_coroutine_threadsafe(call.post(self.path, body), loop).result()).encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-proxy-server"]
    flags += ["--allow-loopback-in-peer-connection", "--disable-features=WebRtcHideLocalIpsWithMdns"]
    flags += ["--use-fake-ui-for-media-stream", "--user-data-dir=profile"]
    command = ["timeout", "400", "chromium", *flags, f"http://127.0.0.1:{server.server_port}/"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as browser:
        try:
            print(json.dumps(await call.run()))
        finally:
            os.killpg(browser.pid, signal.SIGKILL)
            await call.connection.close()


if __name__ == "__main__":
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    aioice.ice.get_host_addresses = lambda **_: ["127.0.0.1"]
    asyncio.run(main())
