#include "tests/conformance/random_case.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <string>

#include "tests/support/backend.h"
#include "tests/support/random.h"

namespace warpenc::test {
namespace {

constexpr int kLongRunFactor = 50;
constexpr int kMaxMacroblocks = 1500;  // In a whole clip: many small cases find more than a few large ones.

int draw_side(Random& random) {
  if (random.one_in(4)) return 16 * random.between(1, 8);
  const int longest = random.pick({16, 64, 128, 128, 320});
  return 2 * random.between(1, longest / 2);
}

Clip draw_clip(Random& random, uint32_t seed) {
  Clip clip{static_cast<Content>(random.between(0, kContentCount - 1)), draw_side(random), draw_side(random), 0, seed};
  if (random.one_in(3)) clip.content = random.pick({Content::kObjects, Content::kCuts});  // These mix the most modes.
  if (random.one_in(8)) clip.content = Content::kFade;  // Little else gets explicit weights.
  const int macroblocks = (clip.width + 15) / 16 * ((clip.height + 15) / 16);
  clip.frames =
      std::min(random.between(1, 40), std::max(3, random.pick({150, 150, 400, kMaxMacroblocks}) / macroblocks));
  return clip;
}

// From a few bits for each macroblock, where groups are refused and coded again, to plenty.
void draw_bitrate(Random& random, const Clip& clip, Options& options) {
  const int kilobits = 10 + clip.width * clip.height * random.pick({1, 4, 20, 100}) / 2000;
  const bool capped_crf = random.one_in(4);
  if (!capped_crf) options["bitrate"] = std::to_string(kilobits);
  if (random.one_in(4)) options["qpmin"] = std::to_string(random.between(0, 25));
  if (random.one_in(4)) options["qpmax"] = std::to_string(random.between(25, 51));
  if (!capped_crf && random.one_in(3)) return;
  options["vbv-maxrate"] = std::to_string(kilobits);
  options["vbv-bufsize"] = std::to_string(1 + kilobits * random.pick({1, 2, 6, 25, 50}) / 25);
  if (random.one_in(3)) options["nal-hrd"] = !capped_crf && random.one_in(2) ? "cbr" : "vbr";
}

void draw_quality(Random& random, Options& options) {
  if (random.one_in(3)) {
    options["qp"] = std::to_string(random.one_in(4) ? random.pick({1, 51}) : random.between(1, 51));
    return;
  }
  options["crf"] = std::to_string(random.between(1, 50));
  options["crf"] += random.pick({"", ".3", ".75"});
  if (random.one_in(2)) options["aq-strength"] = random.pick({"0", "0.5", "2", "3"});
}

// Returns whether zerolatency is among them.
bool draw_tunes(Random& random, Options& options) {
  std::string tunes;
  if (random.one_in(3)) tunes += random.pick({",film", ",animation", ",grain", ",stillimage", ",psnr", ",ssim"});
  if (random.one_in(10)) tunes += ",fastdecode";
  const bool live = random.one_in(8);
  if (live) tunes += ",zerolatency";
  if (!tunes.empty()) options["tune"] = tunes.substr(1);
  return live;
}

void draw_structure(Random& random, Options& options) {
  if (random.one_in(2)) options["ref"] = std::to_string(random.pick({1, 2, 3, 4, 16}));
  if (random.one_in(3)) options["keyint"] = std::to_string(random.between(1, 20));
  if (random.one_in(3)) options["min-keyint"] = std::to_string(random.between(0, 12));
  if (random.one_in(3)) options["scenecut"] = std::to_string(random.pick({0, 0, 10, 70, 100}));
  if (random.one_in(3)) options["b-adapt"] = random.pick({"0", "0", "1", "2"});
  if (draw_tunes(random, options)) return;
  if (!random.one_in(3)) options["bframes"] = std::to_string(random.between(0, 16));
  if (random.one_in(4)) options["mbtree"] = random.pick({"on", "off"});
  if (random.one_in(3)) options["rc-lookahead"] = std::to_string(random.between(0, 20));
  if (random.one_in(3)) options["temporal-filter"] = random.pick({"on", "off"});
}

void draw_tools(Random& random, Options& options) {
  options["preset"] = random.pick(
      {"ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow", "placebo"});
  options["profile"] = random.pick({"baseline", "main", "high", "high", "high"});
  if (random.one_in(3)) options["cabac"] = random.pick({"on", "off"});
  if (random.one_in(4)) options["8x8dct"] = random.pick({"on", "off"});
  if (random.one_in(3)) options["weightp"] = std::to_string(random.between(0, 2));
  if (random.one_in(3)) options["weightb"] = random.pick({"on", "off"});
  if (random.one_in(3)) options["psy-rd"] = random.pick({"0", "2:0.5", "10:10"});
  if (random.one_in(3)) options["chroma-qp-offset"] = std::to_string(random.between(-12, 12));
  if (random.one_in(4)) options["level"] = random.pick({"1.3", "3", "3.1", "5.1"});
  if (random.one_in(8)) {
    options["deblock"] = "off";
  } else if (random.one_in(2)) {
    options["deblock"] = std::to_string(random.between(-6, 6)) + ":";
    options["deblock"] += std::to_string(random.between(-6, 6));
  }
}

// Takes out what is H.264's alone, and draws MPEG-4's tools.
void turn_to_mpeg4(Random& random, Options& options) {
  for (const warpenc_setting_info& info : setting_infos()) {
    if (info.codec != nullptr) options.erase(info.key);
  }
  for (const char* key : {"qp", "qpmin", "qpmax"}) {
    if (options.contains(key)) options[key] = std::to_string((30 * std::stoi(options[key]) + 20) / 50);
  }
  options["codec"] = "mpeg4";
  options["profile"] = random.one_in(6) ? "simple" : "advanced-simple";
  if (options.contains("level")) options["level"] = random.pick({"1", "3", "5"});
  if (random.one_in(3)) options["qpel"] = "on";
  if (random.one_in(3)) options["mpeg-quant"] = "on";
  if (options.contains("vbv-maxrate") && random.one_in(3)) options["filler"] = "on";
}

}  // namespace

void run_random_case(uint32_t seed, bool mpeg4, const std::function<void(const Clip&, const Options&)>& body) {
  Random random(hash(seed, 0, 0));  // The clip draws from the seed itself.
  const Clip clip = draw_clip(random, seed);
  Options options;
  if (random.one_in(4)) {
    draw_bitrate(random, clip, options);
  } else {
    draw_quality(random, options);
  }
  draw_structure(random, options);
  draw_tools(random, options);
  if (random.one_in(8)) options["aud"] = "on";
  if (random.one_in(10)) {
    options["intra-refresh"] = "on";
    options.erase("bframes");
    options.erase("ref");
  }
  if (random.one_in(3)) options["slices"] = std::to_string(random.pick({2, 3, 5, 512}));
  if (random.one_in(8)) options.insert({{"timing", "on"}, {"overlap", "off"}});
  if (mpeg4) turn_to_mpeg4(random, options);
  if (!mpeg4 && random.one_in(12)) options["input-color"] = random.pick({"9:16:9:tv", "9:18:9:pc"});
  if (!mpeg4 && random.one_in(6)) options["slice-max-size"] = std::to_string(random.pick({30, 100, 300, 1200}));

  testing::Message description;
  description << "seed " << seed << ": " << clip << ";";
  for (const auto& [key, value] : options) description << " " << key << "=" << value;
  SCOPED_TRACE(description);
  try {
    body(clip, options);
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();  // Here, while the trace still names the case.
  }
}

void make_deep(Clip& clip, Options& options) {
  Random random(hash(clip.seed, 1, 0));
  if (!random.one_in(5)) clip.depth = 10;
  options["output-depth"] = "10";
  options["profile"] = "high10";
  if (options.contains("qp"))
    options["qp"] = std::to_string(random.one_in(4) ? random.pick({1, 63}) : random.between(1, 63));
  if (options.contains("qpmax")) options["qpmax"] = std::to_string(random.between(25, 63));
  if (random.one_in(8)) options["denoise"] = "on";
}

void make_lossless(Clip& clip, Options& options) {
  Random random(hash(clip.seed, 2, 0));
  if (random.one_in(2)) clip.depth = 10;
  for (const char* key : {"crf", "qp", "bitrate", "qpmin", "qpmax", "vbv-maxrate", "vbv-bufsize", "nal-hrd",
                          "temporal-filter", "profile"}) {
    options.erase(key);
  }
  options.emplace(random.pick({"qp", "crf"}), "0");
  options["output-depth"] = std::to_string(clip.depth);
}

void for_random_cases(uint32_t first, int count, bool mpeg4,
                      const std::function<void(const Clip&, const Options&)>& body) {
  if (const char* seed = std::getenv("WARPENC_TEST_SEED")) {
    run_random_case(std::stoul(seed), mpeg4, body);
    return;
  }
  if (is_long_run()) count *= kLongRunFactor;
  for (int i = 0; i < count && !testing::Test::HasFailure(); ++i) run_random_case(first + i, mpeg4, body);
}

}  // namespace warpenc::test
