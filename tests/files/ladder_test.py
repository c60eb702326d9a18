"""HLS and DASH ladders. FFmpeg's demuxers read them, and tests/browser has a real player."""

import json
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from media import (
    codecs,
    colour_tags,
    describe,
    flash_and_click,
    keyframes,
    make_clip,
    make_movie,
    pictures,
    probe,
    psnr,
    reference,
    syntax,
    times,
)

MPD = {"": "urn:mpeg:dash:schema:mpd:2011"}
TWO = "--rungs 36,18"


def tree():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def attributes(line):
    return {key: value.strip('"') for key, value in re.findall(r'([A-Z-]+)=("[^"]*"|[^,]*)', line)}


def variants(master):
    found = re.findall(r"#EXT-X-STREAM-INF:(.*)\n(.*)", Path(master).read_text())
    return [attributes(line) | {"URI": uri} for line, uri in found]


def sounds(master):
    return [attributes(line) for line in re.findall(r"#EXT-X-MEDIA:(.*)", Path(master).read_text())]


def segments(playlist):
    """The length and the path of each."""
    found = re.findall(r"#EXTINF:(.*),\n(.*)", Path(playlist).read_text())
    return [(float(seconds), Path(playlist).with_name(name)) for seconds, name in found]


def joined(stream, pattern="*"):
    """The segments of a stream such as out_hls/36p, in one MP4."""
    stream = Path(stream)
    files = [Path(f"{stream}_init.mp4"), *sorted(stream.parent.glob(f"{stream.name}_{pattern}.m4s"))]
    Path(f"{stream.name}.mp4").write_bytes(b"".join(file.read_bytes() for file in files))
    return f"{stream.name}.mp4"


def test_the_master_playlist_is_true_of_the_segments(warpenc):
    make_movie("in.mp4", "-r 30000/1001 -s 128x72", seconds=4)
    warpenc("in.mp4 -o out.m3u8 --rungs 72:60,36p:0.025M --segment 1")
    [sound] = sounds("out.m3u8")
    assert (sound["DEFAULT"], sound["CHANNELS"]) == ("YES", "1")

    def bitrates(playlist):
        parts = [(seconds, 8 * path.stat().st_size) for seconds, path in segments(playlist)]
        peak = max(bits / seconds for seconds, bits in parts if seconds > 0.5)
        return peak, sum(bits for _, bits in parts) / sum(seconds for seconds, _ in parts)

    for variant, kilobits in zip(variants("out.m3u8"), (60, 25), strict=True):
        video = joined(variant["URI"].removesuffix(".m3u8"))
        found = probe(video)
        assert variant["RESOLUTION"] == f"{found['width']}x{found['height']}" and variant["FRAME-RATE"] == "29.970"
        assert variant["CODECS"] == f"avc1.{syntax(video, 'profile_idc')[0]:02x}00{found['level']:02x},mp4a.40.2"
        assert set(syntax(video, "level_idc")) == {found["level"]}
        assert [seconds for seconds, _ in segments(variant["URI"])] == pytest.approx([1.001] * 4)
        peak, mean = map(sum, zip(bitrates(variant["URI"]), bitrates(sound["URI"]), strict=True))
        assert peak <= int(variant["BANDWIDTH"]) < 1.02 * peak
        assert int(variant["AVERAGE-BANDWIDTH"]) == pytest.approx(mean, abs=1)
        assert sum(int(packet["size"]) for packet in found["packets"]) / 500 == pytest.approx(kilobits, rel=0.15)
    assert psnr("72p.mp4", "in.mp4") > 30


def test_the_manifest_is_true_of_the_segments(warpenc):
    make_clip("in.mkv", frames=70, size="160x90", rate="30000/1001")
    warpenc("in.mkv -o out.mpd --rungs 90:100,60:50 --segment 1")
    root = ElementTree.parse("out.mpd").getroot()
    assert (root.get("mediaPresentationDuration"), root.get("minBufferTime")) == ("PT2.336S", "PT2.000S")
    [video] = root.findall("Period/AdaptationSet", MPD)
    assert (video.get("frameRate"), video.get("par")) == ("30000/1001", "16:9")
    for number, (rung, size) in enumerate(zip(video, [(160, 90, 150_000), (106, 60, 75_000)], strict=True)):
        assert tuple(int(rung.get(key)) for key in ("width", "height", "bandwidth")) == size
        template = rung.find("SegmentTemplate", MPD)
        steps = template.findall("SegmentTimeline/S", MPD)
        lengths = [int(step.get("d")) for step in steps for _ in range(int(step.get("r", 0)) + 1)]
        assert lengths == [30030, 30030, 10010] and steps[0].get("t") == template.get("presentationTimeOffset")
        second = probe(joined(f"out_dash/stream{number}", "00002"))
        assert second["packets"][0]["pts"] == int(steps[0].get("t")) + 30030
        assert second["display_aspect_ratio"] == "16:9" and rung.get("codecs").endswith(f"{second['level']:02x}")
        played = reference(f"-v error -i {Path.cwd()}/out.mpd -map v:{number} -fps_mode passthrough -f framemd5 -")
        assert re.findall(rb"\w{32}", played.stdout) == pictures(joined(f"out_dash/stream{number}"))


@pytest.mark.parametrize(("flags", "step"), [("", 24), ("--keyint 8", 8)])
def test_keyframes_stay_aligned_through_changes_of_scene(warpenc, flags, step):
    make_clip(frames=60, size="128x72", more="-vf negate=enable='between(n,21,42)'")
    warpenc(f"in.y4m -o out.m3u8 --rungs 72,18 --segment 1 --preset medium {flags}")
    for name in ("72p", "18p"):
        video = joined(f"out_hls/{name}")
        assert keyframes(video) == list(range(0, 60, step)) and len(syntax(video, "idr_pic_id")) == len(
            keyframes(video)
        )
        assert pictures(joined(f"out_hls/{name}", "00002")) == pictures(joined(f"out_hls/{name}"))[24:48]
    assert describe("72p.mp4", "-show_frames")["frames"][21]["pict_type"] == "I"


@pytest.mark.parametrize(
    ("size", "flags", "expected"),
    [
        ("1920x1080", "", ["1920x1080", "1280x720", "854x480", "640x360"]),
        ("720x1280", "", ["720x1280", "480x854", "360x640"]),
        ("1280x534", "", ["1280x534", "854x356", "640x268"]),
        ("639x479", "", ["640x480", "480x360", "320x240"]),
        ("64x48", "", ["64x48"]),
        ("160x90", "--rungs 36,720,1080", ["160x90", "64x36"]),
        ("160x90", "--rungs 720,90:99,90:50", ["160x90", "160x90"]),
        ("160x90", "--crop 80:80 --scale 60x60 --rungs 60,30", ["60x60", "30x30"]),
    ],
)
def test_rungs_follow_the_shape_and_never_scale_up(warpenc, size, flags, expected):
    make_clip(frames=1, size=size, more=f"-s {size}")
    warpenc(f"in.y4m -o out.m3u8 {flags}")
    assert [variant["RESOLUTION"] for variant in variants("out.m3u8")] == expected
    assert all("TARGETDURATION:1\n" in Path(variant["URI"]).read_text() for variant in variants("out.m3u8"))
    assert len({variant["URI"] for variant in variants("out.m3u8")}) == len(expected)


def test_a_turned_video_is_upright_and_untagged_hd_keeps_its_colour_in_every_rung(warpenc):
    make_clip("flat.mp4", frames=1, size="1280x720", more="-preset ultrafast")
    reference("-i flat.mp4 -c copy -metadata:s:v rotate=90 in.mp4")
    warpenc("in.mp4 -o out.mpd --rungs 720,90")
    for name, size in (("stream0", (720, 1280)), ("stream1", (90, 160))):
        video = joined(f"out_dash/{name}")
        assert (probe(video)["width"], probe(video)["height"]) == size
        assert colour_tags(video) == ["bt709", "bt709", "bt709", "tv"]


@pytest.mark.parametrize("output", ["out.m3u8", "out.mpd"])
@pytest.mark.parametrize(
    ("source", "flags", "at"),
    [("in.mp4", "", 2), ("-c:a ac3 in.mkv", "--seek 1 --duration 1.5", 1), ("-c:a aac in.ts", "--seek 0.6", 1.4)],
)
def test_the_sound_is_aac_and_in_step(warpenc, output, source, flags, at):
    *more, name = source.split()
    make_movie(name, " ".join(more))
    warpenc(f"{name} -o {output} --segment 0.4 {flags}")
    path = str(Path(output).resolve())
    assert sorted(codecs(path)) == ["aac", "h264"]
    flash, click = flash_and_click(path)
    before = flash_and_click(name)
    assert flash - click == pytest.approx(before[0] - before[1], abs=0.003)
    assert flash - (times(path)[0] - float(describe(path)["format"]["start_time"])) == pytest.approx(at, abs=0.003)


def test_each_sound_track_is_a_choice_and_its_tags_stay_text(warpenc):
    make_movie("one.mkv", "-c:a aac", seconds=1)
    tags = ["language=eng", 'title=a "b"\n#EXT-X-KEY', 'language="><', "role=<"]
    names = [word for index, tag in enumerate(tags) for word in (f"-metadata:s:a:{index // 2}", tag)]
    tracks = "-v error -i one.mkv -map v -map a -map a -c copy -disposition:a:0 0 -disposition:a:1 default"
    subprocess.run(["ffmpeg", *tracks.split(), *names, "in.mkv"], check=True)
    warpenc("in.mkv -o out.m3u8")
    assert [(each["NAME"], each.get("LANGUAGE"), each["DEFAULT"]) for each in sounds("out.m3u8")] == [
        ("a 'b' #EXT-X-KEY", "eng", "NO"),
        ("audio2", None, "YES"),
    ]
    warpenc("in.mkv -o out.mpd")
    sets = ElementTree.parse("out.mpd").findall("Period/AdaptationSet", MPD)
    assert [(each.get("contentType"), each.get("lang")) for each in sets[1:]] == [("audio", "eng"), ("audio", None)]
    warpenc("in.mkv -o out.m3u8 --no-audio")
    assert not sounds("out.m3u8") and not list(Path("out_hls").glob("audio*"))


def test_sound_that_is_over_before_the_start_is_not_listed(warpenc):
    make_clip("in.mp4", frames=72, size="64x36")
    reference("-i in.mp4 -f lavfi -i sine=d=1 -c:v copy short.mp4")
    warpenc("short.mp4 -o out.m3u8 --seek 2")
    assert not sounds("out.m3u8") and "mp4a" not in variants("out.m3u8")[0]["CODECS"]
    assert not list(Path("out_hls").glob("audio*"))
    warpenc("short.mp4 -o out.mpd --seek 2")
    assert len(ElementTree.parse("out.mpd").findall("Period/AdaptationSet", MPD)) == 1
    assert not list(Path("out_dash").glob("stream1*"))


def test_a_pause_is_filled_so_that_segments_keep_their_length(warpenc):
    make_clip("in.mkv", frames=24, size="64x36", more="-vf setpts=N+72*gt(N\\,10) -fps_mode passthrough")
    warpenc("in.mkv -o out.m3u8 --segment 1")
    assert [seconds for seconds, _ in segments("out_hls/36p.m3u8")] == [1] * 4


@pytest.mark.parametrize(("flags", "parts"), [("", 4), ("--crf 1", 4), ("--vbv-maxrate 60", 1)])
def test_parts_join_into_rungs_that_keep_to_their_buffers(warpenc, flags, parts):
    noise = "-vf noise=alls=90:allf=t:enable='between(mod(n+10,60),0,20)' -qp 10"
    make_clip("in.mp4", frames=240, size="64x36", rate="6", more=noise)
    arguments = f"in.mp4 --rungs 36:60,18:30 --segment 2 --split 60 {flags}"
    assert json.loads(warpenc(f"{arguments} -o out.mpd --stats-json -").stdout)["parts"] == parts
    for number, rung in enumerate(ElementTree.parse("out.mpd").findall(".//Representation", MPD)):
        video = joined(f"out_dash/stream{number}")
        assert keyframes(video) == list(range(0, 240, 12)) and len(pictures(video)) == 240
        rate = int(rung.get("bandwidth"))
        level = 0.9 * 2 * rate
        for packet in probe(video)["packets"]:
            level -= 8 * int(packet["size"])
            assert level >= 0
            level = min(level + rate / 6, 2 * rate)
    before = tree()
    warpenc(f"{arguments} -o out.mpd --device cpu,cpu,cpu --threads 3")
    assert tree() == before


@pytest.mark.parametrize("name", ["%v %d $Number$ & ü?.m3u8", 'a:b#"<.mpd', "x" * 250 + ".mpd"])
def test_any_name_is_only_a_name(warpenc, name):
    make_clip(frames=2, size="64x36")
    Path("%v%d").mkdir()
    subprocess.run(["warpenc", "in.y4m", "-o", f"%v%d/{name}"], check=True)
    plain = Path("%v%d", name).rename(f"%v%d/plain{Path(name).suffix}")
    assert len(pictures(plain.resolve())) == 2 and len(list(Path("%v%d").iterdir())) == 2


def test_an_older_ladder_is_replaced_whole_and_nothing_else_is(warpenc):
    make_clip(frames=24, size="64x36")
    warpenc(f"in.y4m -o out.m3u8 {TWO} --segment 0.25")
    before = tree()
    refused = subprocess.run(["warpenc", "in.y4m", "-o", "out.m3u8"], capture_output=True, text=True, check=False)
    assert refused.returncode == 1 and "--overwrite" in refused.stderr
    assert "lies in the folder" in warpenc("out_hls/36p.m3u8 -o out.m3u8", status=2).stderr
    Path("out_hls/notes.txt").write_text("mine")
    assert "'notes.txt' in it would be lost" in warpenc("in.y4m -o out.m3u8", status=1).stderr
    Path("out_hls/notes.txt").unlink()
    assert tree() == before
    warpenc("in.y4m -o out.m3u8")
    files = ["out_hls/36p.m3u8", "out_hls/36p_00001.m4s", "out_hls/36p_init.mp4"]
    assert sorted(tree()) == ["in.y4m", "out.m3u8", "out_hls", *files]


@pytest.mark.parametrize("output", ["out.m3u8", "out.mpd"])
def test_an_older_ladder_survives_errors_and_signals(warpenc, output):
    clip = Path(make_clip(frames=96)).read_bytes()
    Path("cut.y4m").write_bytes(clip[:-1])
    warpenc(f"in.y4m -o {output} --frames 2")
    before = tree()
    assert "cut off" in warpenc(f"cut.y4m -o {output} --segment 0.2", status=1).stderr
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))}
    assert "File too large" in warpenc(f"in.y4m -o {output} --frames 24", status=1, **limit).stderr
    assert tree() == before
    for number in (signal.SIGINT, signal.SIGTERM):
        command = f"warpenc - -o {output} --overwrite --preset ultrafast --segment 0.1".split()
        with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
            process.stdin.write(clip)  # Far more than a pipe holds, so the program is at work when this returns.
            process.stdin.flush()
            assert list(Path().glob(".warpenc-*/*")) and Path(output).read_bytes() == before[output]
            process.send_signal(number)
            process.stdin.close()
            assert process.wait(timeout=60) == -number
        assert tree() == before


def test_a_folder_gets_a_ladder_for_each_input(warpenc):
    shutil.copy(make_clip("a.y4m", frames=2, size="64x36"), "b.y4m")
    warpenc("a.y4m b.y4m -o site --muxer hls")
    assert sorted(path.name for path in Path("site").iterdir()) == ["a.m3u8", "a_hls", "b.m3u8", "b_hls"]


@pytest.mark.parametrize(
    ("flags", "words", "status"),
    [
        *[(f"--rungs {text}", f'rungs "{text}"', 2) for text in ("720,", "0", "720:0", "720:2500000", "big")],
        ("--segment 0", 'segment "0"', 2),
        ("--codec mpeg4", "need h264", 2),
        ("--qp 20", "use crf", 2),
        ("--pass 1", "HLS cannot have pass", 2),
        ("--target-size 1M", "target size", 2),
        ("--intra-refresh", "starts with a keyframe", 2),
        ("--crf 20 --bitrate 100", "both crf and bitrate", 2),
        ("--rungs 36:100 --bitrate 100", "of its own", 2),
        ("--bitrate 100 --vbv-maxrate 50", "vbv-maxrate", 2),
        ("--bitrate 800000", "800000", 1),
        ("--muxer mp4 --segment 2", "for HLS and DASH", 2),
    ],
)
def test_bad_choices_are_named(warpenc, flags, words, status):
    Path("in.y4m").write_bytes(b"YUV4MPEG2 W64 H36 F24:1\nFRAME\n" + bytes(64 * 36 * 3 // 2))
    assert words in warpenc(f"in.y4m -o out.m3u8 {flags}", status=status).stderr
    assert list(tree()) == ["in.y4m"]


@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs a GPU")
@pytest.mark.parametrize("source", ["in.y4m", "in.mp4"])
def test_a_gpu_gives_the_bytes_of_the_cpu(warpenc, source):
    make_clip(source, frames=240, size="640x360", rate="6")
    warpenc(f"{source} -o out.m3u8 --split 60 --device cpu")
    before = tree()
    warpenc(f"{source} -o out.m3u8 --split 60 --device cuda")
    assert tree() == before
