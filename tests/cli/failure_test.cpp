// Bad input, failed writes and interrupts: the status, the cause, and what is left on the disk.

#include <csignal>
#include <filesystem>

#include "tests/cli/clips.h"
#include "tests/cli/playback.h"
#include "tests/cli/program.h"

namespace warpenc::cli_test {
namespace {

namespace fs = std::filesystem;

class CliFailure : public ProgramTest {
 protected:
  CliFailure() { write("in.y4m", Y4m{.frames = 12, .picture = noise_frame}.bytes()); }

  void expect_refused(const std::string& name, const std::string& cause, const Conditions& conditions = {}) {
    const Names before = files();
    EXPECT_TRUE(failed(run({name, "-o", "out.mp4", "--dump-yuv", "out.yuv"}, conditions), 1, cause)) << name;
    EXPECT_EQ(files(), before);
  }
};

TEST_F(CliFailure, UnreadableInput) {
  expect_refused("missing.mp4", "No such file");
  fs::create_directory(path("folder"));
  expect_refused("folder", "directory");
  write("junk.mp4", std::string(5000, 'x'));
  expect_refused("junk.mp4", "Invalid data");
  write("sizeless.y4m", "YUV4MPEG2 W0 H32 F25:1\nFRAME\n");
  expect_refused("sizeless.y4m", "width and height");
  write("damaged.y4m", Y4m{}.bytes() + "FRAMED\n" + numbered_frame(48, 32, 0));
  expect_refused("damaged.y4m", "no FRAME header");
}

TEST_F(CliFailure, EmptyInput) {
  write("nothing.mp4", "");
  expect_refused("nothing.mp4", "is empty");
  write("header.y4m", Y4m{.frames = 0}.bytes());
  expect_refused("header.y4m", "no frames");
  expect_refused("-", "no frames", {.piped_input = Y4m{.frames = 0}.bytes()});
  Movie{.codec = AV_CODEC_ID_NONE, .sounds = {{}}, .cover_art = true}.save(path("song.mp4"));
  expect_refused("song.mp4", "no video stream");
}

TEST_F(CliFailure, OversizedInput) {
  for (const std::string size : {"W8194 H16", "W8192 H8192", "W2000000000 H2000000000"}) {
    write("huge.y4m", "YUV4MPEG2 " + size + " F25:1\nFRAME\n");
    expect_refused("huge.y4m", "8192");
  }
}

TEST_F(CliFailure, CutOffY4m) {
  const std::string whole = Y4m{}.bytes();
  const size_t frame = numbered_frame(48, 32, 0).size();
  for (const size_t lost : {size_t{1}, frame, frame + 3}) {
    const std::string cut = whole.substr(0, whole.size() - lost);
    write("cut.y4m", cut);
    expect_refused("cut.y4m", "cut off in frame 5");
    expect_refused("-", "cut off", {.piped_input = cut});
    EXPECT_TRUE(succeeded(run({"cut.y4m", "-o", "/dev/null", "--frames", "4"})));
    EXPECT_TRUE(succeeded(run({"-", "-o", "/dev/null", "--frames", "4"}, {.piped_input = cut})));
  }
  write("cut.y4m", whole.substr(0, 15));
  expect_refused("cut.y4m", "cut off");
}

TEST_F(CliFailure, CutOffContainer) {
  for (const char* name : {"cut.mp4", "cut.mkv"}) {
    Movie{.width = 320, .height = 240, .timestamps = Movie::count_from(0, 20)}.save(path(name));
    fs::resize_file(path(name), fs::file_size(path(name)) * 2 / 3);
    expect_refused(name, "cut off");
  }
}

TEST_F(CliFailure, WriteFailsEarlyOrOnTheLastByte) {
  for (const char* name : {"out.mp4", "out.mkv", "out.h264"}) {
    const Arguments arguments{"in.y4m", "-o", name, "--qp", "10", "--overwrite"};
    ASSERT_TRUE(succeeded(run(arguments)));
    const rlim_t size = fs::file_size(path(name));
    write(name, "old");
    for (const rlim_t limit : {rlim_t{10000}, size - 1}) {
      EXPECT_TRUE(failed(run(arguments, {.max_file_size = limit}), 1, "File too large")) << name << limit;
      EXPECT_EQ(files(), (Names{"in.y4m", name}));
      EXPECT_EQ(read(name), "old");
    }
    fs::remove(path(name));
  }
}

TEST_F(CliFailure, FailedDumpLeavesNeitherFile) {
  const rlim_t dump_size = 12 * numbered_frame(48, 32, 0).size();
  const Arguments arguments{"in.y4m", "-o", "out.mp4", "--qp", "51", "--dump-yuv", "out.yuv"};
  for (const rlim_t limit : {dump_size / 2, dump_size - 1}) {
    EXPECT_TRUE(failed(run(arguments, {.max_file_size = limit}), 1, "'out.yuv': File too large"));
    EXPECT_EQ(files(), Names{"in.y4m"});
  }
}

TEST_F(CliFailure, OutputCannotBeMade) {
  EXPECT_TRUE(failed(run({"in.y4m", "-o", "missing/out.mp4"}), 1, "No such file"));
  fs::create_directory(path("folder.mp4"));
  EXPECT_TRUE(failed(run({"in.y4m", "-o", "folder.mp4", "--overwrite"}), 1, "not a regular file"));
}

TEST_F(CliFailure, ExistingFileNeedsOverwrite) {
  write("old.mp4", "old");
  EXPECT_TRUE(failed(run({"in.y4m", "-o", "old.mp4"}), 1, "--overwrite"));
  EXPECT_TRUE(failed(run({"in.y4m", "-o", "new.mp4", "--dump-yuv", "old.mp4"}), 1, "--overwrite"));
  EXPECT_EQ(read("old.mp4"), "old");
  EXPECT_EQ(files(), (Names{"in.y4m", "old.mp4"}));

  fs::permissions(path("old.mp4"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("old.mp4", path("link.mp4"));
  ASSERT_TRUE(succeeded(run({"in.y4m", "-o", "link.mp4", "--overwrite"})));
  EXPECT_EQ(Playback(path("old.mp4")).pictures.size(), 12U);
  EXPECT_EQ(fs::status(path("old.mp4")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(CliFailure, LinkToAMissingFileIsWrittenThrough) {
  fs::create_directory(path("far"));
  fs::create_symlink("far/hop.mp4", path("link.mp4"));
  fs::create_symlink("new.mp4", path("far/hop.mp4"));
  fs::create_symlink(path("far/new.pass"), path("link.pass"));
  EXPECT_TRUE(failed(run({"in.y4m", "-o", "link.mp4", "--dump-yuv", "far/new.mp4"}), 2, "two outputs"));
  ASSERT_TRUE(
      succeeded(run({"in.y4m", "-o", "link.mp4", "--bitrate", "200", "--pass", "1", "--pass-file", "link.pass"})));
  EXPECT_EQ(Playback(path("far/new.mp4")).pictures.size(), 12U);
  EXPECT_FALSE(read("far/new.pass").empty());
  for (const char* link : {"link.mp4", "far/hop.mp4", "link.pass"}) EXPECT_TRUE(fs::is_symlink(path(link))) << link;
}

TEST_F(CliFailure, LinkThatCannotBeFollowedIsKept) {
  fs::create_symlink("missing/new.mp4", path("astray.mp4"));
  fs::create_symlink("loop.mp4", path("loop.mp4"));
  EXPECT_TRUE(failed(run({"in.y4m", "-o", "astray.mp4"}), 1, "No such file or directory"));
  EXPECT_TRUE(failed(run({"in.y4m", "-o", "loop.mp4"}), 1, "symbolic links"));
  for (const char* link : {"astray.mp4", "loop.mp4"}) EXPECT_TRUE(fs::is_symlink(path(link))) << link;
}

TEST_F(CliFailure, OutputThatIsAlsoTheInputIsRefused) {
  Movie{}.save(path("in.mp4"));
  const std::string original = read("in.mp4");
  fs::create_symlink("in.mp4", path("soft.mp4"));
  fs::create_hard_link(path("in.mp4"), path("hard.mp4"));
  for (const char* name : {"./in.mp4", "soft.mp4", "hard.mp4"}) {
    EXPECT_TRUE(failed(run({"in.mp4", "-o", name, "--overwrite"}), 2, "also the input")) << name;
  }
  EXPECT_TRUE(failed(run({"in.mp4", "-o", "a.mp4", "--dump-yuv", "in.mp4", "--overwrite"}), 2, "also the input"));
  EXPECT_TRUE(failed(run({"in.mp4", "-o", "a.mp4", "--dump-yuv", "./a.mp4"}), 2, "two outputs"));
  EXPECT_EQ(read("in.mp4"), original);
}

TEST_F(CliFailure, OnlyCtrlCLeavesAPartialFile) {
  write("old.mp4", "old");
  // Far more than a pipe holds, so the program is at work when start() returns. It then waits for more.
  const Conditions conditions{.piped_input = Y4m{.width = 128, .height = 128, .frames = 60}.bytes()};
  for (const int number : {SIGTERM, SIGINT}) {
    const pid_t child = start({"-", "-o", "old.mp4", "--overwrite", "--dump-yuv", "out.yuv"}, conditions);
    EXPECT_FALSE(files().contains("out.yuv"));
    kill(child, number);
    EXPECT_EQ(finish(child).status, 128 + number);
    EXPECT_EQ(files().size(), number == SIGINT ? 3U : 2U);
    EXPECT_EQ(read("old.mp4"), "old");
  }
  const Playback partial(path("old.mp4.partial"));
  EXPECT_GT(partial.pictures.size(), 40U);
  EXPECT_TRUE(partial.shows_frames(static_cast<int>(partial.pictures.size())));
}

}  // namespace
}  // namespace warpenc::cli_test
