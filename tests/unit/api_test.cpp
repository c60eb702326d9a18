// Use and misuse of the C API and the C++ header, on the CPU backend.
#include <gtest/gtest.h>

#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "encoder/api/default_threads.h"
#include "tests/support/encode.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::test {
namespace {

constexpr Clip kClip{Content::kObjects, 48, 32, 5};

testing::AssertionResult fails(warpenc_status actual, warpenc_status expected, const std::string& words) {
  const std::string message = warpenc_last_error();
  if (actual == expected && message.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << actual << ", last error: " << message;
}

testing::AssertionResult bad_argument(warpenc_status actual, const std::string& words) {
  return fails(actual, WARPENC_ERROR_ARGUMENT, words);
}

TEST(Api, NullPointersAreErrors) {
  const Settings settings = make_settings(kClip);
  const Encoder encoder(settings);
  warpenc_encoder* opened = encoder.get();
  auto frame = sized<warpenc_frame>();
  auto packet = sized<warpenc_packet>();
  auto info = sized<warpenc_stream_info>();
  auto stage = sized<warpenc_stage_time>();
  EXPECT_TRUE(bad_argument(warpenc_settings_set(nullptr, "crf", "20"), "settings is NULL"));
  EXPECT_TRUE(bad_argument(warpenc_settings_set(settings.get(), nullptr, "20"), "key is NULL"));
  EXPECT_TRUE(bad_argument(warpenc_settings_set(settings.get(), "crf", nullptr), "value is NULL"));
  EXPECT_TRUE(bad_argument(warpenc_context_create(1, nullptr), "context is NULL"));
  EXPECT_TRUE(bad_argument(warpenc_open(nullptr, settings.get(), nullptr), "encoder is NULL"));
  EXPECT_TRUE(bad_argument(warpenc_open(nullptr, nullptr, &opened), "settings is NULL"));
  EXPECT_EQ(opened, nullptr);
  for (const warpenc_status status :
       {warpenc_send_frame(nullptr, &frame), warpenc_send_frame(encoder.get(), nullptr),
        warpenc_borrow_frame(nullptr, &frame), warpenc_borrow_frame(encoder.get(), nullptr),
        warpenc_return_frame(nullptr, &frame), warpenc_return_frame(encoder.get(), nullptr),
        warpenc_receive_packet(nullptr, &packet), warpenc_receive_packet(encoder.get(), nullptr),
        warpenc_get_stream_info(nullptr, &info), warpenc_get_stream_info(encoder.get(), nullptr),
        warpenc_get_stage_time(nullptr, 0, &stage), warpenc_get_stage_time(encoder.get(), 0, nullptr),
        warpenc_flush(nullptr)}) {
    EXPECT_EQ(status, WARPENC_ERROR_ARGUMENT);
  }
  warpenc_settings_set_log(nullptr, nullptr, nullptr);
  warpenc_settings_set_cuda_context(nullptr, nullptr);
  warpenc_settings_destroy(nullptr);
  warpenc_context_destroy(nullptr);
  warpenc_close(nullptr);
}

TEST(Api, ARefusedFrameLeavesTheEncoderAsItWas) {
  const std::vector<std::pair<const char*, std::function<void(warpenc_frame&)>>> faults{
      {"struct_size is 0", [](warpenc_frame& frame) { frame.struct_size = 0; }},
      {"46x32", [](warpenc_frame& frame) { frame.width -= 2; }},
      {"48x34", [](warpenc_frame& frame) { frame.height += 2; }},
      {"format is -1", [](warpenc_frame& frame) { std::memset(&frame.format, 255, sizeof frame.format); }},
      {"memory is -1", [](warpenc_frame& frame) { std::memset(&frame.memory, 255, sizeof frame.memory); }},
      {"runs on the CPU", [](warpenc_frame& frame) { frame.memory = WARPENC_MEMORY_CUDA; }},
      {"plane 2 is NULL", [](warpenc_frame& frame) { frame.planes[2] = nullptr; }},
      {"plane 0 is 47: use 48", [](warpenc_frame& frame) { frame.pitches[0] = 47; }},
      {"plane 1 is -23: use 24", [](warpenc_frame& frame) { frame.pitches[1] = -23; }},
      {"plane 1 is 24: use 48", [](warpenc_frame& frame) { frame.format = WARPENC_FORMAT_NV12; }},
      {"above the previous", [](warpenc_frame& frame) { --frame.pts; }},
      {"duration is -1", [](warpenc_frame& frame) { frame.duration = -1; }},
  };
  Recorder recorder(kClip, {});
  for (int index = 0; index < kClip.frames; ++index) {
    const Picture picture = kClip.picture(index);
    recorder.send(picture.frame(index));
    for (const auto& [words, spoil] : faults) {
      warpenc_frame frame = picture.frame(index + 1);
      spoil(frame);
      EXPECT_TRUE(bad_argument(warpenc_send_frame(recorder.encoder().get(), &frame), words));
    }
  }
  EXPECT_TRUE(same_bytes(recorder.finish(), encode(kClip)));
}

TEST(Api, StructsOfANewerHeaderWorkWhileTheirNewFieldsAreZero) {
  const Encoder encoder(make_settings(kClip, {{"tune", "zerolatency"}}));
  const Picture picture = kClip.picture(0);
  struct {
    warpenc_frame known;
    int64_t added;
  } frame{picture.frame(0), 1};
  frame.known.struct_size = sizeof frame;
  EXPECT_TRUE(bad_argument(warpenc_send_frame(encoder.get(), &frame.known), warpenc_version()));
  frame.added = 0;
  ASSERT_EQ(warpenc_send_frame(encoder.get(), &frame.known), WARPENC_OK);

  struct {
    warpenc_packet known;
    int64_t added;
  } packet{};
  EXPECT_TRUE(bad_argument(warpenc_receive_packet(encoder.get(), &packet.known), "struct_size"));
  packet.known.struct_size = sizeof packet;
  ASSERT_EQ(warpenc_receive_packet(encoder.get(), &packet.known), WARPENC_OK);
  EXPECT_EQ(packet.known.struct_size, sizeof packet);
  EXPECT_TRUE(packet.known.keyframe);
  EXPECT_EQ(packet.added, 0);
}

TEST(Api, ReceiveSaysAgainUntilTheFlushAndEndAfterTheLastPacket) {
  for (const char* tune : {"none", "zerolatency"}) {
    Encoder encoder(make_settings(kClip, {{"tune", tune}}));
    auto packet = sized<warpenc_packet>();
    EXPECT_EQ(warpenc_receive_packet(encoder.get(), &packet), WARPENC_AGAIN);
    encoder.send(kClip.picture(0).frame(0));
    encoder.flush();
    ASSERT_EQ(warpenc_receive_packet(encoder.get(), &packet), WARPENC_OK);
    EXPECT_EQ(packet.reconstruction, nullptr);
    EXPECT_EQ(packet.squared_error[0], 0U);
    EXPECT_EQ(warpenc_receive_packet(encoder.get(), &packet), WARPENC_END);
  }
}

TEST(Api, LoansAreLimitedAndEndOnce) {
  Encoder encoder(make_settings(kClip));
  std::vector<warpenc_frame> loans(encoder.info().max_borrowed_frames);
  ASSERT_GE(loans.size(), 2U);
  for (warpenc_frame& loan : loans) loan = encoder.borrow();
  auto extra = sized<warpenc_frame>();
  EXPECT_TRUE(fails(warpenc_borrow_frame(encoder.get(), &extra), WARPENC_ERROR_STATE, "borrowed"));

  encoder.give_back(loans[0]);
  EXPECT_TRUE(bad_argument(warpenc_return_frame(encoder.get(), &loans[0]), "not on loan"));
  EXPECT_EQ(warpenc_borrow_frame(encoder.get(), &extra), WARPENC_OK);

  std::memset(loans[1].planes[0], 100, kClip.picture(0).samples.size());
  warpenc_frame changed = loans[1];
  std::swap(changed.planes[1], changed.planes[2]);
  EXPECT_TRUE(bad_argument(warpenc_send_frame(encoder.get(), &changed), "borrowed frame"));
  encoder.send(loans[1]);
  EXPECT_TRUE(bad_argument(warpenc_return_frame(encoder.get(), &loans[1]), "not on loan"));

  encoder.flush();
  EXPECT_EQ(warpenc_return_frame(encoder.get(), &extra), WARPENC_OK);
  EXPECT_TRUE(fails(warpenc_borrow_frame(encoder.get(), &extra), WARPENC_ERROR_STATE, "flushed"));
}

TEST(Api, AnEncoderOutlivesItsSettingsAndContext) {
  std::optional<Encoder> encoder;
  encoder.emplace(Context(3), make_settings(kClip));
  EXPECT_EQ(encoder->info().threads, 3);
  EXPECT_STREQ(encoder->info().device_name, "CPU");
  encoder->send(kClip.picture(0).frame(0));
  encoder->flush();
  EXPECT_TRUE(encoder->receive());
}

TEST(Api, TheThreadsSettingOverridesTheContext) {
  EXPECT_EQ(Encoder(Context(3), make_settings(kClip, {{"threads", "5"}})).info().threads, 5);
  EXPECT_THROW(Context(-1), Error);
}

TEST(Api, TheDefaultThreadsAreSharedAndEndWithTheirLastUser) {
  auto first = api::default_threads();
  const std::weak_ptr<runtime::ThreadPool> watcher = first;
  EXPECT_EQ(api::default_threads(), first);
  {
    const Encoder encoder(make_settings(kClip));
    first.reset();
    EXPECT_FALSE(watcher.expired());
  }
  EXPECT_TRUE(watcher.expired());
}

TEST(Api, AMissingGpuIsADeviceError) {
  warpenc_encoder* encoder = nullptr;
  EXPECT_EQ(warpenc_open(nullptr, make_settings(kClip, {{"device", "cuda:255"}}).get(), &encoder),
            WARPENC_ERROR_DEVICE);
  EXPECT_EQ(encoder, nullptr);
}

TEST(Api, EachThreadHasItsOwnLastError) {
  const Settings settings;
  const warpenc_status status = warpenc_settings_set(settings.get(), "crf", "99");
  std::jthread([] { EXPECT_TRUE(bad_argument(warpenc_flush(nullptr), "NULL")); }).join();
  EXPECT_TRUE(fails(status, WARPENC_ERROR_SETTING, "crf \"99\" is not allowed: use 0 to 51"));
}

TEST(Api, WarningsGoToStandardErrorUnlessRedirected) {
  const auto printed_at_open = [](const Settings& settings) {
    testing::internal::CaptureStderr();
    const Encoder encoder(settings);
    return testing::internal::GetCapturedStderr();
  };
  Settings settings = make_settings(kClip, {{"colormatrix", "gbr"}});
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "warpenc: colormatrix", printed_at_open(settings));
  warpenc_settings_set_log(settings.get(), nullptr, nullptr);
  EXPECT_EQ(printed_at_open(settings), "");
}

// A program that was built against the first release keeps working.
TEST(Api, TheFirstReleasesStructSizesAreTaken) {
  Encoder encoder(make_settings(kClip));
  const Picture picture = kClip.picture(0);
  warpenc_frame frame = picture.frame(0);
  frame.struct_size = 152;
  EXPECT_EQ(warpenc_send_frame(encoder.get(), &frame), WARPENC_OK);
  auto info = sized<warpenc_stream_info>();
  info.struct_size = 104;
  EXPECT_EQ(warpenc_get_stream_info(encoder.get(), &info), WARPENC_OK);
  auto packet = sized<warpenc_packet>();
  packet.struct_size = 120;
  EXPECT_GE(warpenc_receive_packet(encoder.get(), &packet), WARPENC_OK);
  EXPECT_EQ(sizeof(warpenc_tensor) + sizeof(warpenc_stage_time) + sizeof(warpenc_device_info), 440U);
}

TEST(Api, PassingTheLevelsBitrateWarnsOnce) {
  const Stream stream = encode({Content::kNoise, 48, 32, 30}, {{"level", "1"}, {"qp", "5"}});
  ASSERT_EQ(stream.warnings.size(), 1U);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "needs level", stream.warnings[0]);
}

TEST(Api, StageTimesComeOnlyWithTheTimingSetting) {
  for (const bool timing : {false, true}) {
    Recorder recorder(kClip, {{"timing", timing ? "on" : "off"}});
    recorder.send(kClip.picture(0).frame(0));
    recorder.finish();
    const std::vector<warpenc_stage_time> stages = recorder.encoder().stage_times();
    EXPECT_EQ(!stages.empty(), timing);
    for (const warpenc_stage_time& stage : stages) {
      EXPECT_STRNE(stage.name, "");
      EXPECT_STRNE(stage.resource, "");
      EXPECT_GE(stage.parallelism, 1);
    }
  }
}

TEST(Api, TheCppHeaderThrowsTheStatusAndTheMessage) {
  try {
    const Encoder encoder(Settings{{"width", "65"}, {"height", "49"}});
    FAIL() << "an odd size was accepted";
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), WARPENC_ERROR_SETTING);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "65x49", error.what());
  }
}

TEST(Api, TheSettingsThatDescribeTheInputAreMarked) {
  std::string marked;
  for (const warpenc_setting_info& info : setting_infos()) {
    if (info.describes_input != 0) marked += std::string(info.key) + " ";
  }
  EXPECT_EQ(marked,
            "width height fps timebase sar rgb input-color colorprim transfer colormatrix range chromaloc timecodes "
            "crop scale ");
}

}  // namespace
}  // namespace warpenc::test
