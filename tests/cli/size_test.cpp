// Two passes, and fitting a file in a size.

#include "tests/cli/clips.h"
#include "tests/cli/playback.h"
#include "tests/cli/program.h"

namespace warpenc::cli_test {
namespace {

class CliSize : public ProgramTest {
 protected:
  CliSize() { write("in.y4m", Y4m{.width = 96, .height = 64, .frames = 50, .picture = noise_frame}.bytes()); }

  Outcome run_with(const std::string& output, Arguments flags) {
    flags.insert(flags.begin(), {"in.y4m", "-o", output, "--overwrite", "--preset", "veryfast"});
    return run(flags);
  }
};

TEST_F(CliSize, TheFileIsNeverOverAndAtMost3PercentUnder) {
  for (const std::string name : {"out.mp4", "out.mkv", "out.h264"}) {
    for (const auto& [text, bytes] : {std::pair{"60K", 60'000.0}, {"0.15MiB", 157'286.0}}) {
      ASSERT_TRUE(succeeded(run_with(name, {"--target-size", text})));
      EXPECT_NEAR(read(name).size(), 0.985 * bytes, 0.015 * bytes) << name;
      EXPECT_EQ(Playback(path(name)).pictures.size(), 50U);
    }
  }
  EXPECT_EQ(files(), (Names{"in.y4m", "out.mp4", "out.mkv", "out.h264"}));
}

TEST_F(CliSize, ASizeThatCannotBeMetLeavesTheOldFile) {
  write("out.mp4", "old");
  EXPECT_TRUE(failed(run_with("out.mp4", {"--target-size", "1K"}), 1, "1000 bytes"));
  EXPECT_EQ(read("out.mp4"), "old");
  EXPECT_EQ(files(), (Names{"in.y4m", "out.mp4"}));
}

TEST_F(CliSize, BadRequestsExitWith2) {
  EXPECT_TRUE(failed(run_with("out.mp4", {"--target-size", "big"}), 2, "25M"));
  EXPECT_TRUE(failed(run_with("out.mp4", {"--target-size", "1M", "--crf", "20"}), 2, "--target-size and --crf"));
  EXPECT_TRUE(failed(run({"-", "-o", "out.mp4", "--target-size", "1M"}), 2, "pipe"));
}

TEST_F(CliSize, PassesShareAFile) {
  EXPECT_TRUE(failed(run_with("out.h264", {"--bitrate", "200", "--pass", "2"}), 1, "warpenc.pass"));
  ASSERT_TRUE(succeeded(run_with("out.h264", {"--bitrate", "200", "--pass", "1"})));
  ASSERT_TRUE(succeeded(run_with("out.h264", {"--bitrate", "200", "--pass", "2"})));
  EXPECT_NEAR(read("out.h264").size(), 50'000, 2500);
  EXPECT_TRUE(failed(run_with("out.h264", {"--bitrate", "200", "--pass", "2", "--frames", "20"}), 1, "another input"));
}

}  // namespace
}  // namespace warpenc::cli_test
