"""Streams that start late, pause, change or end too soon."""

import array
import json
from fractions import Fraction
from pathlib import Path

import pytest

from edited import join
from media import codecs, describe, flash_and_click, make_clip, make_movie, pictures, probe, reference, times


def sound(name, track=0, rate=8000):
    """One channel, as it plays where there are no timestamps."""
    return array.array("h", reference(f"-i {name} -map 0:a:{track} -ac 1 -ar {rate} -f s16le -").stdout)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("-c:a aac", "-c:a aac -mpegts_start_pid 800 -mpegts_service_id 9 -mpegts_pmt_start_pid 99", "aac"),
        ("-c:a mp2 -c:v mpeg2video", "-c:a ac3", "aac"),
        ("-c:a aac", "-c:a aac -ar 22050 -ac 2", "aac"),
        ("-an", "-c:a ac3 -output_ts_offset 900", "ac3"),
        ("-c:a ac3 -mpegts_m2ts_mode 1", "-c:a ac3 -map 1 -map 0 -c:v mpeg2video -mpegts_m2ts_mode 1", "ac3"),
    ],
)
def test_joined_recordings_all_play_whatever_their_streams(warpenc, first, second, expected):
    make_movie("a.ts", f"-c:v libx264 {first}", seconds=1.6)
    make_movie("b.ts", f"-c:v libx264 {second}")
    assert "left out" not in warpenc(f"{join('in.ts', 'a.ts', 'b.ts')} -o out.mp4").stderr
    assert len(pictures("out.mp4")) == 115 and times("out.mp4")[-1] < 4.7 and codecs("out.mp4") == ["h264", expected]
    flash, click = flash_and_click("out.mp4")
    assert flash == pytest.approx(click, abs=0.03)


def test_a_pipe_follows_joined_recordings_and_names_what_comes_too_late(warpenc):
    make_movie("a.ts", "-an -c:v libx264")
    make_movie("b.ts", "-mpegts_start_pid 800")
    result = warpenc("- -o out.mkv", input=Path(join("in.ts", "a.ts", "b.ts", "a.ts")).read_bytes())
    assert len(pictures("out.mkv")) == 225 and "audio track 1 (mp2), which starts in mid-stream" in result.stderr


def test_a_table_that_changes_inside_a_frame_damages_nothing(warpenc):
    def packets(name):
        data = Path(name).read_bytes()
        return [data[at : at + 188] for at in range(0, len(data), 188)]

    def is_map(packet):
        return packet[1:3] == b"\x50\x00"

    old = packets(make_clip("a.ts", more="-c:v libx264"))
    new_map = next(filter(is_map, packets(make_movie("b.ts", "-c:v libx264", seconds=0.2))))
    inside = next(at for at in range(len(old) // 2, len(old)) if old[at][1:3] == b"\x01\x00")
    rest = [new_map if is_map(packet) else packet for packet in old[inside:]]
    Path("in.ts").write_bytes(b"".join([*old[:inside], new_map, *rest]))
    assert warpenc("in.ts -o - --muxer mkv").stdout == warpenc("a.ts -o - --muxer mkv").stdout


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("-c:a ac3 in.ts", "out.mkv"),
        ("-c:a mp2 in.mpg", "out.mp4"),
        ("-c:a aac -ar 48000 in.flv", "out.mp4"),
        ("-c:a aac in.ts", "-"),
    ],
)
def test_sound_that_first_comes_after_minutes_is_kept(warpenc, source, output):
    video = "-f lavfi -i color=s=32x32:r=1:d=103,drawbox=c=white:t=fill:enable='eq(n,101)'"
    click = "-itsoffset 100 -f lavfi -i aevalsrc='0.9*between(t,1,1.002)':d=3"
    reference(f"{video} {click} -c:v libx264 -bf 0 {source}")
    name = source.split()[-1]
    if output == "-":
        warpenc(f"- -o {(output := 'out.mp4')}", input=Path(name).read_bytes())
    else:
        warpenc(f"{name} -o {output}")
    assert flash_and_click(output) == pytest.approx((101, 101), abs=0.04)


def test_a_long_pause_in_the_sound_alone_is_no_jump(warpenc):
    video = "-f lavfi -i color=s=32x32:r=2:d=16,drawbox=c=white:t=fill:enable='eq(n,30)'"
    click = "-f lavfi -i aevalsrc='0.9*between(t,15,15.002)':d=16,aselect='not(between(t,1,14))'"
    reference(f"{video} {click} -c:v libx264 -c:a aac -pes_payload_size 0 in.ts")
    warpenc("in.ts -o out.mkv")
    flash, heard = flash_and_click("out.mkv")
    assert flash == pytest.approx(heard, abs=0.03)


@pytest.mark.parametrize("codec", ["ac3", "mp2", "libmp3lame", "pcm_s16le", "flac"])
def test_avi_keeps_late_and_broken_sound_in_step(warpenc, codec):
    make_movie("in.mkv", f"-af aselect='between(t,0.3,0.9)+gt(t,1.4)' -c:a {codec}")
    for flags, expected in (("", 2), ("--seek 1.8", 0.2)):
        warpenc(f"in.mkv -o out.avi {flags}")
        samples = sound("out.avi")
        assert samples.index(max(samples)) / 8000 == pytest.approx(expected, abs=0.025)
    assert codecs("out.avi")[1] == {"libmp3lame": "mp3", "flac": "ac3"}.get(codec, codec)


@pytest.mark.parametrize(
    ("count", "output", "tracks"), [(9, "out.mp4", [2, 2, 2, 2, 1]), (8, "out.avi", [2] * 4), (3, "out.ts", [3])]
)
def test_every_channel_keeps_its_own_sound(warpenc, count, output, tracks):
    bursts = "|".join(f"sin(9000*t)*between(t,{n / 10},{n / 10 + 0.05})/2" for n in range(count))
    reference(f"-f lavfi -i color=s=32x32:d=1 -f lavfi -i aevalsrc='{bursts}':d=1 -c:a pcm_s24le in.mkv")
    warpenc(f"in.mkv -o {output}")
    assert [stream["channels"] for stream in describe(output)["streams"][1:]] == tracks
    starts = []
    for track, channels in enumerate(tracks):
        samples = array.array("h", reference(f"-i {output} -map 0:a:{track} -ar 8000 -f s16le -").stdout)
        for channel in range(channels):
            starts.append(next(at for at, value in enumerate(samples[channel::channels]) if value > 8000) / 8000)
    assert starts == pytest.approx([n / 10 for n in range(count)], abs=0.03)


@pytest.mark.parametrize("name", ["in.nut", "in.flv", "in.mp4"])
def test_uneven_timestamps_do_not_make_the_clock_the_rate(warpenc, name):
    uneven = "-vf settb=1/1000,setpts=N*40+mod(N*N*7\\,17) -fps_mode passthrough -enc_time_base 1/1000"
    make_clip(name, frames=40, size="64x48", rate="1000", more=f"{uneven} -c:v libx264 -bf 0")
    warpenc(f"{name} -o out.avi --level 1")  # It is raised as far as the rate needs.
    assert Fraction(probe("out.avi")["r_frame_rate"]) == 25 and probe("out.avi")["level"] <= 13


@pytest.mark.parametrize(
    "shift", ["-output_ts_offset 1700000000", "-vf setpts=PTS+gt(N\\,5)*90000/TB -fps_mode passthrough"]
)
def test_few_frames_over_a_long_time_are_one_part(warpenc, shift):
    make_clip("in.mkv", frames=10, size="64x48", more=shift)
    stats = json.loads(warpenc("in.mkv -o out.mkv --stats-json -").stdout)
    assert (stats["parts"], stats["frames"]) == (1, 10)


@pytest.mark.parametrize(
    ("rate", "flags"), [(25, ""), (1, ""), (25, "--codec mpeg4 --vbv-maxrate 200 --vbv-bufsize 20")]
)
def test_a_transport_streams_pictures_are_whole_before_they_are_due(warpenc, rate, flags):
    make_clip(frames=8, size="64x48", rate=rate)
    warpenc(f"in.y4m -o out.ts {flags}")
    data, packets = Path("out.ts").read_bytes(), probe("out.ts")["packets"]
    starts = [(packet["dts"], data[int(packet["pos"]) :]) for packet in packets]
    leads = [
        dts - (int.from_bytes(start[6:11], "big") >> 7) for dts, start in starts if start[3] & 32 and start[5] & 16
    ]
    assert leads and all(90000 / rate < lead <= 90000 * max(1, 2 / rate) for lead in leads)


@pytest.mark.parametrize(
    "source",
    [
        "-c:a mp2 in.avi",
        "-movflags faststart in.mp4",
        "-movflags frag_keyframe+empty_moov -g 5 in.mp4",
        "-cluster_size_limit 500 in.mkv",
        "in.wmv",
        "-c:a aac in.flv",
        "-ar 48000 in.mxf",
        "in.ogv",
        "-an in.gif",
        "-an in.apng",
        "-an in.ivf",
    ],
)
def test_a_cut_is_an_error_wherever_it_falls(warpenc, source):
    make_movie(source, seconds=1)
    whole = Path(source.split()[-1])
    warpenc(f"{whole} -o whole.mp4")
    data = whole.read_bytes()
    last_packet = int(describe(whole, "-show_packets")["packets"][-1].get("pos", len(data) - 20))
    for size in (len(data) * 3 // 4, last_packet + 2, len(data) - 3):
        whole.write_bytes(data[:size])
        assert "is cut off" in warpenc(f"{whole} -o out.mp4", status=1).stderr, size
    if whole.suffix in (".avi", ".mkv", ".wmv", ".flv"):
        assert "is cut off" in warpenc("- -o out.mp4", status=1, input=data[:last_packet]).stderr
        warpenc("- -o out.mp4", input=data)


@pytest.mark.parametrize("muxer", ["avi", "matroska", "asf", "flv"])
def test_a_file_that_was_written_to_a_pipe_is_whole(warpenc, muxer):
    Path("in").write_bytes(reference(f"-f lavfi -i testsrc2=s=64x48:d=0.2 -f {muxer} -").stdout)
    warpenc("in -o out.mp4")
    assert len(pictures("out.mp4")) == 5


def test_missing_and_empty_images_are_named(warpenc):
    make_clip("f%d.png", frames=12, size="32x32", more="-start_number 999995")
    warpenc("f%d.png -o out.mp4")
    assert len(pictures("out.mp4")) == 12
    Path("f1000006.png").write_bytes(b"")
    assert "'f1000006.png' is empty" in warpenc("f%d.png -o out.mp4", status=1).stderr
    for number in range(999999, 1000004):
        Path(f"f{number}.png").unlink()
    for flags in ("", "--frames 5"):
        assert "'f999999.png' to 'f1000003.png' are missing" in warpenc(f"f%d.png -o out.mp4 {flags}", status=1).stderr
    warpenc("f%d.png -o out.mp4 --frames 4")
    assert "fits it as a pattern" in warpenc("g%d.png -o out.mp4", status=1).stderr


@pytest.mark.parametrize("kind", ["jpg", "png"])
def test_an_image_that_is_cut_off_is_named(warpenc, kind):
    make_clip(f"%d.{kind}", frames=3)
    Path(f"2.{kind}").write_bytes(Path(f"2.{kind}").read_bytes()[:-300])
    assert f"'2.{kind}' is cut off" in warpenc(f"%d.{kind} -o out.mp4", status=1).stderr
    assert f"'2.{kind}' is cut off" in warpenc(f"2.{kind} -o out.mp4", status=1).stderr


@pytest.mark.parametrize("name", ["a.mp4", "a.flv", "a.ogv"])
def test_joined_files_that_cannot_be_followed_are_refused(warpenc, name):
    make_movie(name, seconds=0.4)
    make_movie(f"b{name}", seconds=0.4)
    assert "several files joined" in warpenc(f"{join('in' + name, name, 'b' + name)} -o out.mp4", status=1).stderr


def test_a_track_that_only_the_second_of_two_program_streams_has_is_in_step(warpenc):
    make_movie("a.mpg", "-c:v mpeg2video -c:a mp2", seconds=1.6)
    make_movie("b.mpg", "-c:v mpeg2video -c:a ac3")
    warpenc(f"{join('in.mpg', 'a.mpg', 'b.mpg')} -o out.mkv")
    assert [float(stream["start_time"]) for stream in describe("out.mkv")["streams"]] == pytest.approx(
        [0, 0, 1.6], abs=0.05
    )


def test_avi_shows_its_first_picture_while_the_sound_leads(warpenc):
    make_movie("in.mkv", "-vf select=gte(t\\,1) -fps_mode passthrough -c:a ac3")
    warpenc("in.mkv -o out.avi")
    brightness = reference("-i out.avi -an -vf scale=1:1,format=gray -fps_mode passthrough -f rawvideo -").stdout
    samples = sound("out.avi")
    assert brightness.index(max(brightness)) / 25 == pytest.approx(samples.index(max(samples)) / 8000, abs=0.025)
