// Flags, exit codes, messages and figures.

#include <cmath>
#include <nlohmann/json.hpp>
#include <regex>

#include "tests/cli/clips.h"
#include "tests/cli/playback.h"
#include "tests/cli/program.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::cli_test {
namespace {

class CliOptions : public ProgramTest {
 protected:
  static constexpr int kFrames = 10;

  CliOptions() { write("in.y4m", Y4m{.frames = kFrames, .picture = noise_frame}.bytes()); }

  Outcome run_with(Arguments flags, const Conditions& conditions = {}) {
    flags.insert(flags.begin(), {"in.y4m", "-o", "out.h264", "--overwrite"});
    return run(flags, conditions);
  }

  std::string bytes_with(const Arguments& flags) {
    EXPECT_TRUE(succeeded(run_with(flags)));
    return read("out.h264");
  }

  Playback play_with(const Arguments& flags) {
    EXPECT_TRUE(succeeded(run_with(flags)));
    return Playback(path("out.h264"));
  }
};

TEST_F(CliOptions, HelpListsEveryChoiceOfTheLibrary) {
  const Outcome outcome = run({"--help"});
  ASSERT_TRUE(succeeded(outcome));
  for (const warpenc_setting_info& info : setting_infos()) {
    const bool hidden = info.describes_input != 0 || Names{"recon", "psnr", "timing"}.contains(info.key);
    EXPECT_EQ(outcome.out.find(info.help) == std::string::npos, hidden) << info.key;
  }
}

TEST_F(CliOptions, VersionIsTheLibrarys) {
  EXPECT_EQ(run({"--version"}).out, std::string("warpenc ") + warpenc_version() + "\n");
}

TEST_F(CliOptions, BadOptionExitsWith2AndNamesWhatIsAllowed) {
  EXPECT_TRUE(failed(run_with({"--crf", "52"}), 2, "to 51"));
  EXPECT_TRUE(failed(run_with({"--qp", "-1"}), 2, "to 51"));
  EXPECT_TRUE(failed(run_with({"--preset", "quick"}), 2, "veryfast"));
  EXPECT_TRUE(failed(run_with({"--device", "tpu"}), 2, "cuda"));
  EXPECT_TRUE(failed(run_with({"--frames", "0"}), 2, "1 to"));
  EXPECT_TRUE(failed(run_with({"--muxer", "ogg"}), 2, "mp4, mkv, h264"));
  EXPECT_TRUE(failed(run_with({"--crf", "20", "--qp", "20"}), 2, "contradict"));
  EXPECT_TRUE(failed(run_with({"--width", "64"}), 2, "--width"));
  EXPECT_TRUE(failed(run({"in.y4m"}), 2, "--output"));
  EXPECT_TRUE(failed(run({"in.y4m", "-o", "out.ogv"}), 2, ".mp4"));
  EXPECT_TRUE(failed(run({"in.y4m", "-o", "-", "--stats-json", "-"}), 2, "two outputs"));
  EXPECT_EQ(files(), Names{"in.y4m"});
}

TEST_F(CliOptions, EveryPresetAndTuneGivesAStream) {
  for (const char* preset :
       {"ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow", "placebo"}) {
    EXPECT_EQ(play_with({"--preset", preset, "--frames", "3"}).pictures.size(), 3U) << preset;
  }
  for (const char* tune : {"psnr", "ssim", "zerolatency", "animation", "film,fastdecode"}) {
    EXPECT_EQ(play_with({"--tune", tune, "--frames", "3"}).pictures.size(), 3U) << tune;
  }
}

TEST_F(CliOptions, DefaultsAreMediumAndCrf23AtAnyThreadCount) {
  EXPECT_EQ(bytes_with({}), bytes_with({"--preset", "medium", "--crf", "23", "--threads", "1"}));
}

TEST_F(CliOptions, QualityFlagsChangeTheSize) {
  EXPECT_GT(bytes_with({"--crf", "18"}).size(), bytes_with({"--crf=30.5"}).size());
  EXPECT_GT(bytes_with({"--qp", "18"}).size(), bytes_with({"--qp", "30"}).size());
}

TEST_F(CliOptions, StructureFlagsReachTheStream) {
  const auto still = [](int width, int height, int) { return noise_frame(width, height, 0); };
  write("in.y4m", Y4m{.frames = kFrames, .picture = still}.bytes());
  EXPECT_EQ(play_with({"--keyint", "4", "--bframes", "0"}).types(), "IPPPIPPPIP");
  const Playback baseline = play_with({"--profile", "baseline", "--level", "3.1"});
  EXPECT_EQ(baseline.video().profile & 0xff, 66);
  EXPECT_EQ(baseline.video().level, 31);
}

TEST_F(CliOptions, SwitchesTakeX264sFormsAndTheLastWins) {
  const std::string plain = bytes_with({});
  const std::string cavlc = bytes_with({"--no-cabac"});
  EXPECT_NE(cavlc, plain);
  EXPECT_EQ(bytes_with({"--cabac=off"}), cavlc);
  EXPECT_EQ(bytes_with({"--cabac", "--cabac", "--no-cabac"}), cavlc);
  EXPECT_EQ(bytes_with({"--no-cabac", "--cabac"}), plain);
  EXPECT_NE(bytes_with({"--no-8x8dct"}), plain);
  EXPECT_EQ(bytes_with({"--deblock", "-1:-1", "--no-deblock"}), bytes_with({"--deblock", "off"}));
  EXPECT_EQ(bytes_with({"--scenecut", "100", "--no-scenecut"}), bytes_with({"--scenecut", "0"}));
  EXPECT_NE(bytes_with({"--chroma-qp-offset", "-3"}), plain);
  EXPECT_EQ(bytes_with({"--crf", "40", "--crf", "23"}), plain);
}

TEST_F(CliOptions, AutoFallsBackToTheCpuInOneLine) {
  const Outcome outcome = run_with({}, {.environment = {"CUDA_VISIBLE_DEVICES="}});
  ASSERT_TRUE(succeeded(outcome));
  const Outcome chosen = run_with({"--device", "cpu"}, {.environment = {}});
  EXPECT_EQ(chosen.lines_with("CPU"), 1) << chosen.err;  // The summary.
  EXPECT_EQ(outcome.lines_with("CPU"), 2) << outcome.err;
  EXPECT_EQ(outcome.lines_with("warpenc: "), chosen.lines_with("warpenc: ") + 1) << outcome.err;
}

TEST_F(CliOptions, ExplicitCudaFailsWithoutAGpu) {
  const Outcome by_option = run_with({"--device", "cuda"}, {.environment = {"CUDA_VISIBLE_DEVICES="}});
  const Outcome by_variable = run_with({}, {.environment = {"CUDA_VISIBLE_DEVICES=", "WARPENC_DEVICE=cuda"}});
  for (const Outcome& outcome : {by_option, by_variable}) {
    EXPECT_EQ(outcome.status, 1);
    // The cause depends on the host: no backend in the build, no driver, or no device.
    EXPECT_TRUE(std::regex_search(outcome.err, std::regex("error: .*cuda", std::regex::icase))) << outcome.err;
  }
  EXPECT_EQ(files(), Names{"in.y4m"});
}

TEST_F(CliOptions, GpuGivesTheCpusBytes) {
  const Outcome outcome = run_with({"--stats-json", "-"}, {.environment = {}});
  ASSERT_TRUE(succeeded(outcome));
  if (nlohmann::json::parse(outcome.out).at("on_gpu") == false) GTEST_SKIP() << "no GPU";
  const std::string on_gpu = read("out.h264");
  EXPECT_EQ(bytes_with({}), on_gpu);
}

TEST_F(CliOptions, SummaryGivesTimeSpeedAndBitrate) {
  const Outcome outcome = run_with({});
  std::smatch match;
  const std::regex summary(R"(encoded 10 frames in [\d.]+ s, [\d.]+ frames/s after start-up, ([\d.]+) kb/s, on CPU\n)");
  ASSERT_TRUE(std::regex_search(outcome.err, match, summary)) << outcome.err;
  EXPECT_NEAR(std::stod(match[1]), read("out.h264").size() * 8e-3 / (kFrames / 25.0), 0.01);
  EXPECT_EQ(outcome.out, "");
}

TEST_F(CliOptions, StatsGiveThePsnrOfTheDecode) {
  ASSERT_TRUE(succeeded(run_with({"--stats-json", "stats.json"})));
  const auto psnr = nlohmann::json::parse(read("stats.json")).at("psnr");
  const Playback playback(path("out.h264"));
  const auto measure = [&](int start, int count) {
    double error = 0;
    for (int i = 0; i < kFrames; ++i) {
      const std::string source = noise_frame(48, 32, i);
      const std::string& decoded = playback.pictures.at(i).samples;
      for (int at = start; at < start + count; ++at) error += std::pow(uint8_t(source[at]) - uint8_t(decoded[at]), 2);
    }
    return 10 * std::log10(255.0 * 255 * kFrames * count / error);
  };
  const double y = measure(0, 1536), u = measure(1536, 384), v = measure(1920, 384);
  EXPECT_NEAR(psnr.at("y"), y, 1e-6);
  EXPECT_NEAR(psnr.at("u"), u, 1e-6);
  EXPECT_NEAR(psnr.at("v"), v, 1e-6);
  EXPECT_NEAR(psnr.at("weighted"), (6 * y + u + v) / 8, 1e-6);
}

TEST_F(CliOptions, StatsTimeEachStageAndNameTheLimit) {
  const Outcome outcome = run_with({"--stats", "--stats-json", "-"});
  const auto json = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(json.at("frames"), kFrames);
  EXPECT_LE(json.at("encode_seconds"), json.at("whole_seconds"));
  const auto one_frame = nlohmann::json::parse(run_with({"--frames", "1", "--overwrite", "--stats-json", "-"}).out);
  EXPECT_GT(json.at("device_bytes"), one_frame.at("device_bytes"));
  Names stages;
  for (const auto& stage : json.at("stages")) stages.insert(stage.at("name").get<std::string>());
  for (const char* name : {"read", "entropy", "write"}) EXPECT_TRUE(stages.contains(name)) << name;
  for (const std::string& name : stages) EXPECT_GE(outcome.lines_with(name), 1) << name;
  const std::string limit = json.at("limit").at("stage");
  EXPECT_TRUE(stages.contains(limit));
  EXPECT_EQ(outcome.lines_with("limited by " + limit), 1);
  EXPECT_EQ(outcome.lines_with("PSNR"), 1);
}

}  // namespace
}  // namespace warpenc::cli_test
