"""The track, with aiortc at the other end. Both are on loopback, with no ICE servers."""

import asyncio
import itertools
import threading

import aioice.ice
import av
import numpy as np
import pytest
from aiortc import MediaStreamTrack, RTCConfiguration, RTCPeerConnection, RTCRtpSender, rtp
from aiortc.mediastreams import MediaStreamError

import warpenc
from likeness import distance, scene
from warpenc.aiortc import add_track

FRAMES = scene()


@pytest.fixture
def run(monkeypatch):
    """Calls a coroutine with two connections."""
    monkeypatch.setattr(aioice.ice, "get_host_addresses", lambda **_: ["127.0.0.1"])

    async def with_connections(test):
        pair = [RTCPeerConnection(RTCConfiguration(iceServers=[])) for _ in range(2)]
        try:
            await asyncio.wait_for(test(*pair), 60)
        finally:
            for each in pair:
                await each.close()

    return lambda test: asyncio.run(with_connections(test))


class Source(MediaStreamTrack):
    kind = "video"

    def __init__(self, frames):
        super().__init__()
        self._frames = itertools.cycle(frames)

    async def recv(self):
        await asyncio.sleep(0.02)
        return next(self._frames)


def yuv_source(frames):
    return Source([av.VideoFrame.from_ndarray(frame, format="rgb24").reformat(format="yuv420p") for frame in frames])


async def awaited(frames):
    for frame in itertools.cycle(frames):
        yield frame


async def watch(sender, viewer, source, is_after_offer=False):
    viewer.addTransceiver("video", "recvonly")
    await viewer.setLocalDescription(await viewer.createOffer())
    if not is_after_offer:
        add_track(sender, source)
    await sender.setRemoteDescription(viewer.localDescription)
    if is_after_offer:
        add_track(sender, source)
    await sender.setLocalDescription(await sender.createAnswer())
    await viewer.setRemoteDescription(sender.localDescription)
    shown = [await viewer.getReceivers()[0].track.recv() for _ in FRAMES]
    assert distance(np.stack([frame.to_ndarray(format="rgb24") for frame in shown]), FRAMES) < 4


@pytest.mark.parametrize(
    ("source", "is_after_offer"), [(Source, False), (yuv_source, False), (itertools.cycle, True), (awaited, False)]
)
def test_the_viewer_gets_the_frames(run, source, is_after_offer):
    run(lambda *pair: watch(*pair, source(FRAMES), is_after_offer))


def test_the_viewer_gets_tensors(run, to_tensor):
    run(lambda *pair: watch(*pair, Source(to_tensor(FRAMES))))


def test_it_heeds_the_receivers_requests(run):
    async def test(connection, _):
        noise = np.random.default_rng(1).integers(0, 256, (48, 64, 3), np.uint8)
        frames = (np.roll(noise, step, 0) // 2 + np.roll(noise, -3 * step, 1) // 2 for step in itertools.count())
        track = add_track(connection, frames, bitrate=400, min_bitrate=50)

        async def tell(kind, fci=b""):
            await track.sender._handle_rtcp_packet(rtp.RtcpPsfbPacket(kind, 1, track.sender._ssrc, fci))

        async def estimate(bits, stream=track.sender._ssrc):
            await tell(rtp.RTCP_PSFB_APP, rtp.pack_remb_fci(bits, [stream]))
            return track.bitrate

        assert [(await track.recv()).is_keyframe for _ in range(3)] == [True, False, False]
        for request in (rtp.RTCP_PSFB_PLI, rtp.RTCP_PSFB_FIR):
            await tell(request)
            assert [(await track.recv()).is_keyframe for _ in range(2)] == [True, False]
        for bits in (100_000, 300_000):
            assert await estimate(bits) == 0.9 * bits / 1000
            packets = [await track.recv() for _ in range(40)][10:]
            assert not any(packet.is_keyframe for packet in packets)
            seconds = (packets[-1].pts - packets[0].pts) / 90000
            assert 8 * sum(packet.size for packet in packets[1:]) / seconds == pytest.approx(0.9 * bits, rel=0.25)
        assert [await estimate(1000), await estimate(10**9), await estimate(1000, stream=0)] == [50, 8000, 8000]

    run(test)


@pytest.mark.parametrize(("is_complete", "in_loop"), [(True, [False, True, True, False]), (False, [False] * 4)])
def test_only_a_quick_and_complete_frame_is_encoded_in_the_loop(run, monkeypatch, is_complete, in_loop):
    threads, encode = [], warpenc.Encoder.encode

    def watched(*arguments, **keywords):
        threads.append(threading.current_thread())
        return encode(*arguments, **keywords)

    monkeypatch.setattr(warpenc.Encoder, "encode", watched)
    monkeypatch.setattr("warpenc.aiortc._QUICK_SECONDS", 60)
    monkeypatch.setattr("warpenc.aiortc._is_complete", lambda _: is_complete)

    async def test(connection, _):
        track = add_track(connection, Source([*FRAMES[:3], FRAMES[3, :32]]))
        assert [(await track.recv()).is_keyframe for _ in range(4)] == [True, False, False, True]

    run(test)
    assert [each is threading.main_thread() for each in threads] == in_loop


def test_a_new_size_starts_with_a_keyframe_and_the_track_ends_with_its_source(run):
    async def test(connection, _):
        track = add_track(connection, [FRAMES[0], FRAMES[1], FRAMES[2, :32]])
        assert [(await track.recv()).is_keyframe for _ in range(3)] == [True, False, True]
        with pytest.raises(MediaStreamError):
            await track.recv()
        assert track.readyState == "ended"

    run(test)


def test_an_offer_without_h264_is_refused(run):
    async def test(sender, viewer):
        only_vp8 = [each for each in RTCRtpSender.getCapabilities("video").codecs if each.name == "VP8"]
        viewer.addTransceiver("video", "recvonly").setCodecPreferences(only_vp8)
        await sender.setRemoteDescription(await viewer.createOffer())
        with pytest.raises(ValueError, match=r"no H\.264"):
            add_track(sender, FRAMES)

    run(test)
