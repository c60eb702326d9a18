// Frame counts, timestamps and sound in each container.

#include <fmt/core.h>

#include "tests/cli/clips.h"
#include "tests/cli/playback.h"
#include "tests/cli/program.h"

namespace warpenc::cli_test {
namespace {

constexpr std::array kTimedOutputs{"out.mp4", "out.mkv"};
constexpr double kMatroskaTick = 0.001;

class CliTiming : public ProgramTest {
 protected:
  Playback encode(const std::string& input, const std::string& output, Arguments flags = {}) {
    flags.insert(flags.end(), {input, "-o", output, "--qp", "4", "--overwrite"});
    outcome_ = run(flags);
    EXPECT_TRUE(succeeded(outcome_));
    return Playback(path(output));
  }

  static void expect_times(const Playback& playback, const std::vector<int64_t>& ticks, AVRational timebase) {
    ASSERT_TRUE(playback.shows_frames(ticks.size()));
    for (size_t i = 0; i < ticks.size(); ++i) {
      EXPECT_NEAR(playback.pictures[i].time, ticks[i] * av_q2d(timebase), kMatroskaTick) << i;
    }
  }

  Outcome outcome_;
};

TEST_F(CliTiming, EveryFrameComesOutOnTime) {
  for (const int frames : {1, 2, 3, 17, 81}) {
    write("in.y4m", Y4m{.frames = frames}.bytes());
    EXPECT_TRUE(encode("in.y4m", "out.h264").shows_frames(frames));
    for (const char* name : kTimedOutputs) {
      const Playback playback = encode("in.y4m", name);
      expect_times(playback, Movie::count_from(0, frames), {1, 25});
      EXPECT_EQ(playback.file().duration, frames * AV_TIME_BASE / 25) << name;
    }
  }
}

TEST_F(CliTiming, FramesStopsEarlyWithBothReaders) {
  write("in.y4m", Y4m{.frames = 10}.bytes());
  Movie{}.save(path("in.mp4"));
  for (const char* name : {"in.y4m", "in.mp4"}) {
    EXPECT_TRUE(encode(name, "out.mp4", {"--frames", "7"}).shows_frames(7));
    EXPECT_TRUE(encode(name, "out.mp4", {"--frames", "99"}).shows_frames(10));
  }
}

TEST_F(CliTiming, FractionalRateIsExact) {
  for (const AVRational rate : {AVRational{24000, 1001}, {105611, 500}, {1, 2}}) {
    write("in.y4m", Y4m{.frames = 48, .tags = fmt::format("F{}:{}", rate.num, rate.den)}.bytes());
    EXPECT_EQ(av_cmp_q(encode("in.y4m", "out.h264").video().framerate, rate), 0) << rate.num;
    EXPECT_EQ(av_cmp_q(encode("out.h264", "again.mp4").stream().avg_frame_rate, rate), 0) << rate.num;
    EXPECT_EQ(av_cmp_q(encode("in.y4m", "out.mp4").stream().avg_frame_rate, rate), 0) << rate.num;
    EXPECT_EQ(av_cmp_q(encode("out.mp4", "again.h264").video().framerate, rate), 0) << rate.num;
    // Matroska has only whole nanoseconds for a frame's length.
    const Playback matroska = encode("in.y4m", "out.mkv");
    EXPECT_NEAR(av_q2d(matroska.stream().avg_frame_rate) / av_q2d(rate), 1, 1e-5);
    expect_times(matroska, Movie::count_from(0, 48), av_inv_q(rate));
  }
}

TEST_F(CliTiming, VariableRateKeepsItsTimestamps) {
  const Movie movie{.timebase = {1, 100}, .timestamps = {0, 1, 5, 6, 7, 40, 44, 45, 90, 300, 301, 305}};
  movie.save(path("in.mp4"));
  for (const char* name : kTimedOutputs) expect_times(encode("in.mp4", name), movie.timestamps, movie.timebase);
}

TEST_F(CliTiming, RepeatedTimestampsAreMendedWithoutDrift) {
  Movie{.timestamps = {0, 1, 1, 2, 3, 3, 3, 6, 7, 8}}.save(path("in.mkv"));
  const Playback playback = encode("in.mkv", "out.mp4");
  ASSERT_TRUE(playback.shows_frames(10));
  for (int i = 1; i < 10; ++i) EXPECT_GT(playback.pictures[i].time, playback.pictures[i - 1].time);
  EXPECT_NEAR(playback.pictures[9].time, 8 / 25.0, kMatroskaTick);
}

TEST_F(CliTiming, JoinedRecordingsPlayOneAfterTheOther) {
  Movie{.timestamps = Movie::count_from(100, 50)}.save(path("part.ts"));
  write("joined.ts", read("part.ts") + read("part.ts"));
  expect_times(encode("joined.ts", "out.mp4"), Movie::count_from(0, 100), {1, 25});
}

TEST_F(CliTiming, Mp4HasItsIndexAtTheFront) {
  write("in.y4m", Y4m{}.bytes());
  EXPECT_TRUE(encode("in.y4m", "out.bin", {"--muxer", "mp4"}).shows_frames(5));
  EXPECT_LT(read("out.bin").find("moov"), read("out.bin").find("mdat"));
}

// Frame 25 stands for the flash.
TEST_F(CliTiming, SoundStaysInSync) {
  Movie{.timestamps = Movie::count_from(0, 50), .sounds = {{}}}.save(path("in.mp4"));
  Movie{.timestamps = Movie::count_from(250, 50), .sounds = {{.start = 10, .click = 11}}}.save(path("offset.ts"));
  Movie{.timestamps = Movie::count_from(50, 50), .sounds = {{.length = 4, .click = 3}}}.save(path("lead.mkv"));
  for (const char* input : {"in.mp4", "offset.ts", "lead.mkv"}) {
    for (const char* output : kTimedOutputs) {
      const Playback playback = encode(input, output);
      ASSERT_TRUE(playback.shows_frames(50));
      ASSERT_EQ(playback.sounds.size(), 1U);
      EXPECT_NEAR(playback.sounds[0].loudest, playback.pictures[25].time, 0.005) << input << " to " << output;
      EXPECT_GE(playback.sounds[0].end, playback.pictures[49].time);
    }
  }
  EXPECT_EQ(encode("in.mp4", "out.mp4").pictures[0].time, 0);
  EXPECT_EQ(encode("offset.ts", "out.mp4").pictures[0].time, 0);
  EXPECT_NEAR(encode("lead.mkv", "out.mp4").pictures[0].time, 2, 0.1);
}

TEST_F(CliTiming, SoundEndsWithTheVideoOnlyUnderFrames) {
  Movie{.timestamps = Movie::count_from(0, 25), .sounds = {{.length = 3}}}.save(path("in.mp4"));
  EXPECT_NEAR(encode("in.mp4", "out.mp4").sounds.at(0).end, 3, 0.07);
  EXPECT_NEAR(encode("in.mp4", "out.mp4", {"--frames", "10"}).sounds.at(0).end, 0.4, 0.07);
}

TEST_F(CliTiming, TracksThatDoNotFitAreNamedInOneNotice) {
  Movie{.sounds = {{}, {.codec = AV_CODEC_ID_PCM_MULAW}, {}}}.save(path("in.mov"));
  EXPECT_EQ(encode("in.mov", "out.mp4").sounds.size(), 3U);
  EXPECT_EQ(outcome_.lines_with("left out"), 0) << outcome_.err;
  EXPECT_EQ(encode("in.mov", "out.h264").sounds.size(), 0U);
  EXPECT_EQ(outcome_.lines_with("audio track 1 (aac), audio track 2 (pcm_mulaw), audio track 3 (aac)"), 1);
  EXPECT_EQ(encode("in.mov", "out.mkv", {"--no-audio"}).sounds.size(), 0U);
  EXPECT_EQ(outcome_.lines_with("left out"), 0);
}

}  // namespace
}  // namespace warpenc::cli_test
