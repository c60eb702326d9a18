"""Chromium at the other end of the track. The call is in real time, so only tests/adapters/run makes it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif("WARPENC_TEST_LONG" not in os.environ, reason="takes a minute: tests/adapters/run")
def test_chromium_plays_recovers_from_loss_and_sets_the_bitrate():
    call = ["unshare", "--map-root-user", "--net", sys.executable, Path(__file__).with_name("webrtc_call.py")]
    stages = json.loads(subprocess.check_output(call))
    wide, after_loss, narrow, wide_again = stages.values()
    print({name: (stage["aim"], round(stage["kilobits"])) for name, stage in stages.items()})

    assert (wide["codec"], wide["frameWidth"], wide["frameHeight"]) == ("video/H264", 160, 96)
    assert wide["corner"] == pytest.approx((200, 60, 40), abs=8)

    assert after_loss["packetsLost"] > wide["packetsLost"] and after_loss["pliCount"] > wide["pliCount"]
    assert after_loss["keyFramesDecoded"] > wide["keyFramesDecoded"]
    assert after_loss["corner"] == pytest.approx((40, 180, 90), abs=8)

    assert narrow["aim"] < 330 and narrow["kilobits"] < 330
    assert min(wide["kilobits"], wide_again["kilobits"]) > 400
    assert wide_again["keyFramesDecoded"] == narrow["keyFramesDecoded"]
