// The samples and tags that come out, for each kind of input.

#include "tests/cli/clips.h"
#include "tests/cli/playback.h"
#include "tests/cli/program.h"

namespace warpenc::cli_test {
namespace {

class CliPicture : public ProgramTest {
 protected:
  Playback encode(const std::string& input, const std::string& output = "out.mp4") {
    outcome_ = run({input, "-o", output, "--qp", "4", "--overwrite"});
    EXPECT_TRUE(succeeded(outcome_));
    return Playback(path(output));
  }

  // From the stream alone, with no container to lend it tags.
  Playback encode(const Y4m& clip) {
    write("in.y4m", clip.bytes());
    return encode("in.y4m", "out.h264");
  }

  static void expect_colour(const Playback& playback, const std::array<int, 3>& yuv) {
    for (int plane = 0; plane < 3; ++plane) EXPECT_NEAR(playback.sample(0, plane, 4, 4), yuv[plane], 1) << plane;
  }

  Outcome outcome_;
};

std::string planes(int luma, int chroma, const std::array<std::string, 3>& samples) {
  std::string bytes;
  for (int plane = 0; plane < 3; ++plane) {
    for (int i = 0; i < (plane == 0 ? luma : chroma); ++i) bytes += samples[plane];
  }
  return bytes;
}

TEST_F(CliPicture, DumpEqualsTheDecodeInEachContainer) {
  write("in.y4m", Y4m{.width = 50, .height = 34, .frames = 19, .picture = noise_frame}.bytes());
  for (const char* name : {"out.mp4", "out.mkv", "out.264"}) {
    ASSERT_TRUE(succeeded(run({"in.y4m", "-o", name, "--dump-yuv", "out.yuv", "--overwrite"})));
    std::string decoded;
    for (const Picture& picture : Playback(path(name)).pictures) decoded += picture.samples;
    EXPECT_EQ(decoded.size(), 19U * 50 * 34 * 3 / 2);
    EXPECT_TRUE(read("out.yuv") == decoded) << name;
  }
}

TEST_F(CliPicture, PipeAndFileGiveTheSameBytes) {
  for (const char* tags : {"F105611:500 A4:3 Ip C420mpeg2 XCOLORRANGE=FULL", "F24000:1001 C420jpeg", "F0:0"}) {
    const std::string clip = Y4m{.frames = 20, .tags = tags, .picture = noise_frame}.bytes();
    write("in.y4m", clip);
    ASSERT_TRUE(succeeded(run({"in.y4m", "-o", "file.mp4", "--overwrite"})));
    ASSERT_TRUE(succeeded(run({"-", "-o", "pipe.mp4", "--overwrite"}, {.piped_input = clip})));
    EXPECT_TRUE(read("file.mp4") == read("pipe.mp4")) << tags;
  }
}

TEST_F(CliPicture, FrameHeadersMayCarryParameters) {
  EXPECT_TRUE(encode(Y4m{.frames = 40, .frame_header = "FRAME Ip XNOTE=1\n"}).shows_frames(40));
}

TEST_F(CliPicture, Y4mTagsAreKept) {
  const Playback playback = encode(Y4m{.tags = "F25:1 A64:45 C420jpeg XCOLORRANGE=FULL"});
  EXPECT_TRUE(playback.shows_frames(5));
  EXPECT_EQ(av_cmp_q(playback.video().sample_aspect_ratio, {64, 45}), 0);
  EXPECT_EQ(playback.video().color_range, AVCOL_RANGE_JPEG);
  EXPECT_EQ(playback.video().chroma_sample_location, AVCHROMA_LOC_CENTER);
  for (const char* name : {"out.mp4", "out.mkv"}) {
    EXPECT_EQ(av_cmp_q(encode("in.y4m", name).stream().sample_aspect_ratio, {64, 45}), 0) << name;
  }
}

TEST_F(CliPicture, OddSizeRepeatsTheEdgeAndWarnsOnce) {
  const auto bright_edges = [](int width, int height, int index) {
    std::string bytes = numbered_frame(width, height, index);
    for (int y = 0; y < height; ++y) bytes[y * width + width - 1] = '\xc8';
    return bytes.replace((height - 1) * width, width, width, '\xc8');
  };
  for (const auto& [width, height] : {std::pair{853, 480}, {65, 49}}) {
    const Playback playback = encode(Y4m{.width = width, .height = height, .frames = 2, .picture = bright_edges});
    EXPECT_EQ(outcome_.lines_with("repeating the edge"), 1);
    ASSERT_EQ(playback.video().width, width + 1);
    ASSERT_EQ(playback.video().height, height + height % 2);
    EXPECT_TRUE(playback.shows_frames(2));
    EXPECT_NEAR(playback.sample(1, 0, width - 2, 9), luma_of_frame(1), 3);
    EXPECT_NEAR(playback.sample(1, 0, width, 9), 200, 3);
    EXPECT_NEAR(playback.sample(1, 0, 9, playback.video().height - 1), 200, 3);
    EXPECT_NEAR(playback.sample(1, 2, width / 2, playback.video().height / 2 - 1), 128, 1);
  }
}

TEST_F(CliPicture, OtherYuvLayoutsKeepTheirValues) {
  const auto full_chroma = [](int w, int h, int) { return planes(w * h, w * h, {"\x10", "\x50", "\xf0"}); };
  expect_colour(encode(Y4m{.tags = "F25:1 C444", .picture = full_chroma}), {16, 80, 240});

  const auto ten_bits = [](int w, int h, int) {
    return planes(w * h, w * h / 2, {"\xac\x03", "\x40\x01", "\x20\x03"});
  };
  expect_colour(encode(Y4m{.tags = "F25:1 C422p10", .picture = ten_bits}), {235, 80, 200});

  const Playback full = encode(Y4m{.tags = "F25:1 C444 XCOLORRANGE=FULL", .picture = full_chroma});
  expect_colour(full, {16, 80, 240});
  EXPECT_EQ(full.video().color_range, AVCOL_RANGE_JPEG);

  const auto grey = [](int w, int h, int) { return std::string(w * h, '\x10'); };
  const Playback limited = encode(Y4m{.tags = "F25:1 Cmono XCOLORRANGE=LIMITED", .picture = grey});
  expect_colour(limited, {16, 128, 128});
  EXPECT_NE(limited.video().color_range, AVCOL_RANGE_JPEG);
}

TEST_F(CliPicture, RgbBecomesBt709Limited) {
  Movie{.codec = AV_CODEC_ID_PNG, .rgb = {{255, 0, 0}}}.save(path("red.mov"));
  const Playback playback = encode("red.mov", "out.h264");
  expect_colour(playback, {63, 102, 240});
  EXPECT_EQ(playback.video().colorspace, AVCOL_SPC_BT709);
  EXPECT_EQ(playback.video().color_range, AVCOL_RANGE_MPEG);
}

TEST_F(CliPicture, SizeAndRangeChangesAreBroughtToTheFirst) {
  encode(Y4m{.frames = 3, .picture = noise_frame});
  const std::string first = read("out.h264");
  const auto black = [](int w, int h, int) { return planes(w * h, w * h / 4, {"\x01", "\x80", "\x80"}); };
  encode(Y4m{.width = 96, .height = 48, .frames = 4, .tags = "F25:1 XCOLORRANGE=FULL", .picture = black});
  write("joined.h264", first + read("out.h264"));
  const Playback playback = encode("joined.h264");
  EXPECT_EQ(outcome_.lines_with("scaled to 48x32"), 1);
  ASSERT_EQ(playback.pictures.size(), 7U);
  EXPECT_EQ(playback.video().width, 48);
  EXPECT_NEAR(playback.sample(6, 0, 47, 31), 17, 1);
  EXPECT_NEAR(playback.pictures[6].time, 6 / 25.0, 1e-9);
}

TEST_F(CliPicture, CoverArtIsNotTheVideo) {
  Movie{.cover_art = true}.save(path("in.mp4"));
  EXPECT_TRUE(encode("in.mp4", "out.mov").shows_frames(10));
  EXPECT_EQ(outcome_.lines_with("cover art"), 1);
}

TEST_F(CliPicture, FileNamesAreOnlyNames) {
  Movie{}.save(path("pipe:0 100%d.mp4"));
  EXPECT_TRUE(encode("pipe:0 100%d.mp4", "file:\xc3\xa9 %03d.MP4").shows_frames(10));
  Movie{.codec = AV_CODEC_ID_PNG, .timestamps = {0}, .rgb = {{0, 0, 255}}}.save(path("still.png"));
  std::filesystem::rename(path("still.png"), path("still%d.png"));
  expect_colour(encode("still%d.png"), {32, 240, 118});
}

}  // namespace
}  // namespace warpenc::cli_test
