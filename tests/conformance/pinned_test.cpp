// Shows any change of the output, and any loss of compression. scripts/renew-pins stores the values of today.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "tests/conformance/pins.h"
#include "tests/support/backend.h"

namespace warpenc::test {
namespace {

// FNV-1a.
std::string hash_of(const Stream& stream) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const Packet& packet : stream.packets) {
    for (const uint8_t byte : packet.bytes) hash = (hash ^ byte) * 0x100000001B3;
  }
  std::ostringstream text;
  text << std::hex << hash << std::dec << " of " << stream.size() << " bytes";
  return text.str();
}

// From "key=value key=value".
Options options_of(const std::string& text) {
  Options options;
  std::istringstream words(text);
  for (std::string key, value; std::getline(words >> std::ws, key, '=') && words >> value;) options[key] = value;
  return options;
}

// Those that differ.
std::vector<std::string> presets(bool mpeg4) {
  if (mpeg4) return {"ultrafast", "veryfast", "fast", "medium", "slow", "veryslow"};
  return {"ultrafast", "superfast", "veryfast", "faster", "medium", "slow", "slower", "veryslow"};
}

// Cuts, a fade, fast motion and a burst of noise, at a size that needs padding.
std::vector<Picture> medley() {
  std::vector<Picture> pictures;
  for (const auto& [content, frames] : {std::pair{Content::kObjects, 26},
                                        {Content::kFade, 14},
                                        {Content::kNoise, 3},
                                        {Content::kFastPan, 8},
                                        {Content::kText, 9}}) {
    std::ranges::move(Clip{content, 136, 88, frames}.pictures(), std::back_inserter(pictures));
  }
  return pictures;
}

struct Point {
  double log_bytes = 0;
  double decibels = 0;
};

Point measure(const Clip& clip, const Options& options) {
  const Stream stream = encode(clip, with(options, {{"tune", "psnr"}, {"psnr", "on"}, {"recon", "off"}}));
  Point point{std::log(static_cast<double>(stream.size()))};
  for (int plane = 0; plane < 3; ++plane) {
    double error = 1;
    for (const Packet& packet : stream.packets) error += static_cast<double>(packet.squared_error[plane]);
    const double samples = clip.width * clip.height * clip.frames / (plane == 0 ? 1.0 : 4.0);
    point.decibels += (plane == 0 ? 0.75 : 0.125) * 10 * std::log10(255 * 255 * samples / error);
  }
  return point;
}

// The share of bits that the clip takes beyond the stored curve, at the same PSNR.
double loss(const std::string& name, const Clip& clip, const Options& options) {
  const std::array now{measure(clip, with(options, {{"crf", "22"}})), measure(clip, with(options, {{"crf", "32"}}))};
  std::ostringstream text;
  text << now[0].log_bytes << ' ' << now[0].decibels << ' ' << now[1].log_bytes << ' ' << now[1].decibels;
  std::istringstream stored(pinned("compression", name, text.str()));
  Point fine;
  Point coarse;
  EXPECT_TRUE(stored >> fine.log_bytes >> fine.decibels >> coarse.log_bytes >> coarse.decibels) << name;
  const double slope = (fine.log_bytes - coarse.log_bytes) / (fine.decibels - coarse.decibels);
  double sum = 0;
  for (const Point& point : now) sum += point.log_bytes - coarse.log_bytes - slope * (point.decibels - coarse.decibels);
  return std::expm1(sum / 2);
}

WARPENC_CODEC_SUITE(Pinned);

TEST_P(Pinned, TheBytesAreAsStored) {
  std::vector<std::string> cases{"qp=20 bframes=2 keyint=25",
                                 "tune=grain crf=18",
                                 "tune=ssim slices=3 denoise=on",
                                 "bitrate=150",
                                 "bitrate=150 vbv-bufsize=150",
                                 "bitrate=150 vbv-bufsize=40 filler=on",
                                 "crf=20 vbv-maxrate=100 vbv-bufsize=200",
                                 "bitrate=150 tune=zerolatency vbv-bufsize=12",
                                 "input-color=bt2020:smpte2084:bt2020nc:tv"};
  for (const std::string& preset : presets(is_mpeg4())) cases.push_back("preset=" + preset);
  if (is_mpeg4()) {
    cases.insert(cases.end(), {"qpel=on mpeg-quant=on", "profile=simple"});
  } else {
    cases.insert(
        cases.end(),
        {"profile=main tune=fastdecode", "intra-refresh=on keyint=20 aud=on", "bitrate=150 vbv-bufsize=150 nal-hrd=cbr",
         "output-depth=10", "output-depth=10 qp=5 cabac=off denoise=on", "qp=0", "qp=0 output-depth=10 preset=slow"});
  }
  const std::vector<Picture> pictures = medley();
  const auto check = [&](const std::string& name, const Options& options) {
    const Stream stream = encode_pictures(pictures, on_backend(options));
    EXPECT_EQ(hash_of(stream), pinned("hashes", (is_mpeg4() ? "mpeg4 " : "h264 ") + name, hash_of(stream)))
        << name << ": if the change is meant, run scripts/renew-pins";
    return stream.pass_text;
  };
  for (std::string& each : cases) {
    const Options options = options_of(each);
    std::ranges::replace(each, ':', ',');
    check(each, options);
  }
  const std::string text = check("pass=1", {{"bitrate", "150"}, {"pass", "1"}, {kPassText, ""}});
  check("pass=2", {{"bitrate", "120"}, {"pass", "2"}, {kPassText, text}});
}

// Any change of a decision moves one small clip by a per cent or so, up or down.
TEST_P(Pinned, NoPresetLosesOnePercentOfItsCompression) {
  for (const std::string& preset : presets(is_mpeg4())) {
    double mean = 0;
    for (const auto& [kind, content] : {std::pair{"objects", Content::kObjects},
                                        {"pan", Content::kSlowPan},
                                        {"text", Content::kText},
                                        {"fade", Content::kFade}}) {
      const std::string name = std::string(is_mpeg4() ? "mpeg4 " : "h264 ").append(preset).append(" ").append(kind);
      const double own = loss(name, {content, 160, 96, 20}, on_backend({{"preset", preset}}));
      EXPECT_LT(own, 0.03) << name;
      mean += own / 4;
    }
    EXPECT_LT(mean, 0.01) << preset;
  }
}

}  // namespace
}  // namespace warpenc::test
