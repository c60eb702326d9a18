"""Runs the benchmark on a tiny generated clip. CTest sets WARPENC_BIN and FFMPEG."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from driver.clips import content_hash, find_clips
from driver.made_clips import deep_set
from driver.rate import count_underflows
from driver.worker import Worker

PROGRAMS = Path(os.environ["WARPENC_BIN"])


def ffmpeg(*arguments: str | Path) -> str:
    return subprocess.run([os.environ["FFMPEG"], "-y", *arguments], capture_output=True, text=True, check=True).stderr


class BenchmarkTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.clip = self.folder / "bars.y4m"
        self.make_clip(frames=6)

    def make_clip(self, frames: int) -> None:
        ffmpeg("-f", "lavfi", "-i", "testsrc2=size=134x74", "-frames:v", str(frames), "-pix_fmt", "yuv420p", self.clip)

    def benchmark(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        places: list[str | Path] = ["--bin", PROGRAMS, "--cache", self.folder / "points.json", "--out", self.folder]
        script = Path(__file__).with_name("run")
        return subprocess.run(
            [sys.executable, "-B", script, self.folder, *places, *arguments],
            capture_output=True,
            text=True,
            check=False,
        )

    def test_metrics_equal_those_of_ffmpegs_filters(self) -> None:
        self.check_metrics()
        [self.clip] = [clip.path for clip in deep_set(find_clips(self.folder, None), self.folder, PROGRAMS)]
        self.check_metrics()

    def test_ten_bits_and_lossless_coding_report(self) -> None:
        process = self.benchmark("--parts=deep-speed,lossless,lossless-speed", "--frames=8", "--runs=1")
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
        results = json.loads((self.folder / "results.json").read_text())
        self.assertGreater(results["deep-speed"][0]["share_of_8_bits"], 0)
        self.assertEqual([len(each["excess"]) for each in results["lossless"]], [1, 4])
        self.assertEqual([run["qp"] for run in results["lossless-speed"]], ["0", "0"])
        process = self.benchmark("--parts=quality", "--deep", "--check")
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
        self.assertIsInstance(json.loads((self.folder / "results.json").read_text())["quality"][0]["mean"], float)

    def check_metrics(self) -> None:
        stream = self.folder / "bars.264"
        with closing(Worker(PROGRAMS, "x264", {})) as worker:
            [(_, point)] = worker.points([{"clip": self.clip, "options": {"crf": "35"}, "save": stream}], cores=1)
        # Without SIMD, which in some versions mis-scores the last windows of a row.
        log = ffmpeg("-cpuflags", "0", "-i", stream, "-i", self.clip, "-lavfi", "psnr;[0][1]ssim", "-f", "null", "-")
        [plane_psnr] = re.findall(r"PSNR y:(\S+) u:(\S+) v:(\S+)", log)
        [ssim] = re.findall(r"SSIM Y:\S+ \((\S+)\)", log)
        for ours, theirs in zip([*point["plane_psnr"], point["ssim"]], [*plane_psnr, ssim], strict=True):
            self.assertAlmostEqual(ours, float(theirs), delta=1e-3)
        self.assertEqual(point["bytes"], stream.stat().st_size)

    def test_every_part_reports(self) -> None:
        process = self.benchmark("--check", "--frames=14", "--latency-frames=3", "--runs=1", "--metrics=psnr,ssim")
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
        results = json.loads((self.folder / "results.json").read_text())
        for part in ("long", "short", "latency"):
            self.assertEqual([case["encoder"] for case in results[part]], ["warpenc", "x264"])
        self.assertEqual(list(results["cli"][0]["clips"]), ["bars"])
        for comparison in results["quality"]:
            self.assertIsInstance(comparison["mean"], float)
            self.assertEqual(len(comparison["clips"]["bars"]["warpenc"][0]["frame_psnr"]), 6)

    def test_the_further_parts_report(self) -> None:
        parts = "--parts=2160p,heavy,flat,transfers,cpu,crf,ladder"
        process = self.benchmark(parts, "--frames=4", "--cpu-frames=3", "--runs=1")
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
        results = json.loads((self.folder / "results.json").read_text())
        self.assertEqual(results["2160p"][0]["height"], 2 * 74)
        self.assertEqual([(run["crf"], *run["clips"]) for run in results["heavy"]], [("18", "bars"), ("23", "grain")])
        self.assertEqual([run["frames"] for run in results["flat"]], [4, 40])
        self.assertEqual([run["frames_in"] for run in results["transfers"]][:2], ["host", "borrowed"])
        self.assertTrue(all(run["ms_per_frame"]["ingest"] > 0 for run in results["transfers"]))
        self.assertGreater(results["cpu"][0]["share_of_x264"], 0)
        self.assertEqual([mean["crf"] for mean in results["crf"][0]["means"]], [18, 23, 28])
        self.assertEqual([type(step["bd_rate"]) for step in results["ladder"]], [float, float])

    @unittest.skipUnless(find_spec("vmaf_torch") and find_spec("pycvvdp"), "needs vmaf-torch and cvvdp")
    def test_the_perceptual_scores_fall_as_the_crf_rises(self) -> None:
        ffmpeg("-f", "lavfi", "-i", "testsrc2=size=320x240", "-frames:v", "8", "-pix_fmt", "yuv420p", self.clip)
        process = self.benchmark("--parts=looks")
        self.assertEqual(process.returncode, 0, process.stderr)
        clip = json.loads((self.folder / "results.json").read_text())["looks"][0]["clips"]["bars"]
        for key in ("vmaf", "cvvdp"):
            scores = [point[key] for point in clip["warpenc"]]
            self.assertEqual(scores, sorted(set(scores), reverse=True))

    def test_rate_control_reports(self) -> None:
        process = self.benchmark("--parts=rate,rate-speed", "--rate-frames=40", "--frames=8", "--runs=1")
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
        results = json.loads((self.folder / "results.json").read_text())
        self.assertEqual([len(mode["x264"]) for mode in results["rate"]], [4, 4, 0, 4, 0, 4])
        self.assertEqual([point["underflows"] for point in results["rate"][-1]["warpenc"]], [0] * 4)
        self.assertEqual([run["mode"] for run in results["rate-speed"]], ["CRF 23", "one pass", "1 s buffer"])

    def test_the_ladder_reports(self) -> None:
        process = self.benchmark("--parts=hls", "--rate-frames=30", "--file-seconds=2", "--runs=1")
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
        [ladder] = json.loads((self.folder / "results.json").read_text())["hls"]
        self.assertEqual(list(ladder["rungs"]), ["134x74"])
        self.assertGreater(ladder["fps"], 0)

    def test_mpeg4_reports(self) -> None:
        process = self.benchmark("--parts=mpeg4,mpeg4-speed,drift", "--check", "--frames=9", "--runs=1")
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
        results = json.loads((self.folder / "results.json").read_text())
        for peer in ("ffmpeg-mpeg4", "xvid"):
            self.assertIsInstance(results["mpeg4"][0][peer]["bd_rates"]["mean"], float)
            self.assertIn("B", results["mpeg4"][0][peer]["points"]["bars"][0]["frame_types"])
        self.assertEqual([run.get("qp") for run in results["mpeg4-speed"]], ["4", None, "4", "4"])
        self.assertEqual([run["qp"] for run in results["drift"]], [2, 8])

    def test_load_reports(self) -> None:
        process = self.benchmark("--parts=load", "--load-frames=63", "--load-threads=2", "device=cpu")
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
        one, many = json.loads((self.folder / "results.json").read_text())["load"]
        self.assertEqual((one["gops"], many["gops"], many["distinct_gops"]), (7, 40, 1))
        self.assertLess(one["distinct_gops"], one["gops"])

    def test_the_mpeg4_peer_is_ffmpegs_command(self) -> None:
        settings = ["-mbd", "rd", "-flags", "+mv4", "-trellis", "2", "-cmp", "2", "-subcmp", "2", "-g", "250"]
        stream = self.folder / "bars.m4v"
        ffmpeg(
            "-i", self.clip, "-c:v", "mpeg4", *settings, "-bf", "2", "-q:v", "4", "-threads", "1", "-f", "m4v", stream
        )
        options = {"qp": "4", "threads": "1"}
        with closing(Worker(PROGRAMS, "ffmpeg-mpeg4", options)) as worker:
            [(_, point)] = worker.points([{"clip": self.clip, "options": options}], cores=1)
        self.assertEqual(point["bytes"], stream.stat().st_size)

    def test_the_buffer_model_counts_pictures_that_come_late(self) -> None:
        # 240 kb/s is 1,000 bytes a frame, and a buffer of two frames starts with 1,800.
        self.assertEqual(count_underflows([1800, 1000, 0, 0, 2000], 240, 2), 0)
        self.assertEqual(count_underflows([1801, 1000, 0, 0, 2001], 240, 2), 2)

    def test_the_derived_clips_differ_and_keep_their_masters_size(self) -> None:
        process = self.benchmark("--parts=quality", "--encoders=x264", "--derived", f"--scratch={self.folder}")
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
        clips = find_clips(self.folder / "derived-74", ["fade", "cuts", "pan", "grain"])
        self.assertEqual({(clip.width, clip.height, clip.frames) for clip in clips}, {(134, 74, 6)})
        self.assertEqual(len({content_hash(clip) for clip in clips}), 4)

    def test_x264_points_are_kept_until_the_clip_changes(self) -> None:
        arguments = ("--parts=quality", "--encoders=x264")
        self.assertIn("Making 4 points", self.benchmark(*arguments).stdout)
        self.assertNotIn("Making", self.benchmark(*arguments).stdout)
        self.make_clip(frames=5)
        self.assertIn("Making 4 points", self.benchmark(*arguments).stdout)

    def test_a_cut_off_clip_fails_the_run(self) -> None:
        self.clip.write_bytes(self.clip.read_bytes()[:-1])
        process = self.benchmark("--parts=quality", "--encoders=x264")
        self.assertEqual(process.returncode, 1)
        self.assertIn("cut off at frame 5", process.stdout)


if __name__ == "__main__":
    unittest.main()
