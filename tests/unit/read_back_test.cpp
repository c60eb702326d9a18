// Checking settings, and reading what they come to, with no encoder.
#include <gtest/gtest.h>

#include "warpenc/warpenc.hpp"

namespace warpenc {
namespace {

TEST(SettingsCheck, NeedsNoSizeDeviceOrFile) {
  EXPECT_NO_THROW(
      (Settings{{"device", "cuda:200"}, {"bitrate", "90000"}, {"pass", "2"}, {"pass-file", "none"}}.check()));
}

TEST(SettingsCheck, RefusesWhatTheOpenWould) {
  for (const Settings& settings : {Settings{{"crf", "20"}, {"qp", "30"}}, Settings{{"codec", "mpeg4"}, {"cabac", "on"}},
                                   Settings{{"width", "15"}, {"height", "16"}}}) {
    EXPECT_EQ(warpenc_settings_check(settings.get()), WARPENC_ERROR_SETTING);
  }
}

TEST(SettingsGet, GivesWhatThePresetTheTuneAndTheLevelLeave) {
  Settings settings{{"width", "1920"}, {"height", "1080"}, {"fps", "29.97"}, {"codec", "H264"}, {"keyint", "infinite"}};
  EXPECT_EQ(settings.value("codec"), "h264");
  EXPECT_EQ(settings.value("keyint"), "1073741824");
  EXPECT_EQ(settings.value("bframes"), "14");
  EXPECT_EQ(settings.value("level"), "4.1");
  EXPECT_EQ(settings.value("preset"), "medium");
  EXPECT_EQ(settings.value("bitrate"), "0");
  settings.set("preset", "ultrafast").set("bitrate", "200000k").set("vbv-bufsize", "1.5").set("aud", "YES");
  EXPECT_EQ(settings.value("profile"), "baseline");
  EXPECT_EQ(settings.value("vbv-maxrate"), "200000");
  EXPECT_EQ(settings.value("vbv-bufsize"), "1.5");
  EXPECT_EQ(settings.value("aud"), "on");
  EXPECT_THROW(static_cast<void>(settings.value("colour")), Error);
}

TEST(SettingsGet, EveryValueCanBeSetAgain) {
  for (const char* codec : {"h264", "mpeg4"}) {
    const Settings settings{{"width", "64"}, {"height", "48"}, {"codec", codec}};
    for (const warpenc_setting_info& info : setting_infos()) {
      if (const std::string value = settings.value(info.key); value != "unset") {
        EXPECT_NO_THROW(Settings().set(info.key, value)) << info.key << " " << value;
      }
    }
  }
}

}  // namespace
}  // namespace warpenc
