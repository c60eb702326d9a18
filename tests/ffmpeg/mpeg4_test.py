"""mpeg4_warpenc takes the options of FFmpeg's own MPEG-4 encoder."""

import re

from media import keyframes, make_clip, pictures, probe, psnr, reference

ENCODE = "-i in.y4m -c:v mpeg4_warpenc"


def picture_headers(name):
    return reference(f"-debug pict -threads 1 -i {name} -f null -").stderr.decode()


def quantisers_of_p_frames(name):
    return {int(qp) for qp in re.findall(r"qp:(\d+) fc:\d+,\d+ P ", picture_headers(name))}


def test_quality_and_tag_work_as_with_mpeg4(ffmpeg):
    make_clip()
    ffmpeg(f"{ENCODE} -q:v 5 -vtag xvid -g 12 out.avi")
    ffmpeg(f"{ENCODE} -q:v 5 -g 12 out.mp4")
    assert probe("out.avi")["codec_tag_string"] == "xvid"
    assert pictures("out.avi") == pictures("out.mp4")
    assert quantisers_of_p_frames("out.avi") == {5} and keyframes("out.mp4") == [0, 12]


def test_its_tools_and_profiles(ffmpeg):
    make_clip(frames=9)
    ffmpeg(f"{ENCODE} -q:v 2 -flags +qpel+mv4 -mpeg_quant 1 -mbd rd -trellis 2 -bf 2 out.mkv")
    assert set(re.findall(r" ([hq]pel) ", picture_headers("out.mkv"))) == {"qpel"}
    assert psnr("out.mkv", "in.y4m") > 35
    ffmpeg(f"{ENCODE} -profile:v 0 -b:v 300k out.mkv")
    assert (probe("out.mkv")["profile"], probe("out.mkv")["has_b_frames"]) == ("Simple Profile", 0)
    assert "belongs to the codec h264" in ffmpeg(f"{ENCODE} -coder cabac out.mkv", fails=True)
