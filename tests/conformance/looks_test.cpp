// What the eye sees and a mean error does not: texture, brief changes, cuts, and the meaning of a CRF.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <vector>

#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

using Pictures = std::vector<Picture>;

// The sum of luma's second differences along its rows.
double fine_detail(const Pictures& pictures) {
  double sum = 0;
  for (const Picture& picture : pictures) {
    for (int y = 0; y < picture.height; ++y) {
      const uint8_t* row = picture.row(0, y);
      for (int x = 2; x < picture.width; ++x) sum += std::abs(row[x - 2] - 2 * row[x - 1] + row[x]);
    }
  }
  return sum;
}

double decibels_lost(const Stream& stream, const Pictures& pictures) {
  uint64_t sum = 0;
  for (size_t i = 0; i < pictures.size(); ++i) sum += squared_error(pictures[i], stream.reconstructions.at(i), 0);
  return 10 * std::log10(static_cast<double>(sum));
}

// Two textures on the same slope of light, as in two shots under one sky. The second is darker.
Pictures alike_scenes(int width, int height, int cut, int frames) {
  Pictures pictures;
  for (int i = 0; i < frames; ++i) {
    Picture& picture = pictures.emplace_back(Clip{Content::kSlowPan, width, height, 0, i < cut ? 1U : 2U}.picture(i));
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x)
        picture.row(0, y)[x] = picture.row(0, y)[x] / 2 + 80 * y / height + (i < cut ? 45 : 0);
    }
  }
  return pictures;
}

WARPENC_BACKEND_SUITE(Looks, "cpu", "cuda");

TEST_P(Looks, PsyRdKeepsTexture) {
  const Pictures pictures = Clip{Content::kObjects, 192, 128, 17}.pictures();
  const auto kept = [&](const char* strength) {
    const Stream stream = encode_pictures(pictures, on_backend({{"crf", "30"}, {"psy-rd", strength}}));
    EXPECT_TRUE(decodes_exactly(stream));
    return fine_detail(stream.reconstructions) / fine_detail(pictures);
  };
  const double usual = kept("1");
  EXPECT_GT(usual, kept("0"));
  EXPECT_GT(kept("3"), usual);
}

TEST_P(Looks, AFaintBlinkIsKept) {
  constexpr int kRise = 10;
  Pictures pictures = Clip{Content::kObjects, 192, 128, 33}.scrolled_by(0);
  const auto for_patch = [](auto& picture, const auto& visit) {
    for (int y = 52; y < 76; ++y) std::for_each_n(picture.row(0, y) + 76, 24, visit);
  };
  for (size_t i = 0; i < pictures.size(); ++i)
    for_patch(pictures[i], [&](uint8_t& sample) { sample = sample / 2 + (i % 4 == 0 ? kRise : 0); });
  const Stream stream = encode_pictures(pictures, on_backend({}));
  for (size_t i = 4; i < pictures.size(); i += 4) {
    double rise = 0;
    for_patch(stream.reconstructions[i], [&](uint8_t sample) { rise += sample; });
    for_patch(stream.reconstructions[i - 2], [&](uint8_t sample) { rise -= sample; });
    EXPECT_NEAR(rise / (24 * 24), kRise, 2) << "frame " << i;
  }
}

TEST_P(Looks, ACutBetweenAlikeScenesIsNoFade) {
  const Stream stream = encode_pictures(alike_scenes(128, 96, 9, 16), on_backend({{"min-keyint", "4"}}));
  EXPECT_EQ(std::ranges::find(stream.packets, 9, &Packet::frame_index)->type, WARPENC_PICTURE_I);
}

// A search can follow a slope of light to where it is as dark as the fade has made it.
TEST_P(Looks, AFadeOfASmoothPictureIsNoCut) {
  Pictures pictures = Clip{Content::kFlat, 192, 128, 16}.pictures();
  for (int i = 0; i < std::ssize(pictures); ++i) {
    for (int y = 0; y < 128; ++y) {
      for (int x = 0; x < 192; ++x) {
        const int ramp = std::abs((x + 11 * i) % 96 - 48) * 200 / 48;
        const int light = ramp * std::abs((y + x / 2 - 11 * i + 1600) % 160 - 80) / 80;
        pictures[i].row(0, y)[x] = 16 + light * std::min(16 - i, 12) / 12;
      }
    }
  }
  const Stream stream = encode_pictures(pictures, on_backend({{"min-keyint", "2"}}));
  EXPECT_EQ(std::ranges::count(stream.packets, WARPENC_PICTURE_I, &Packet::type), 1);
}

TEST_P(Looks, APFrameOfANewSceneCostsLittleMoreThanAnIFrame) {
  const Pictures pictures = {Clip{Content::kNoise, 640, 256, 1}.picture(0),
                             Clip{Content::kObjects, 640, 256, 1}.picture(0)};
  const auto second = [&](const char* keyint) {
    const Options options{{"qp", "30"}, {"scenecut", "0"}, {"weightp", "0"}, {"keyint", keyint}};
    const Stream stream = encode_pictures(pictures, on_backend(options));
    EXPECT_TRUE(decodes_exactly(stream));
    return static_cast<double>(stream.packets.at(1).size);
  };
  EXPECT_LT(second("2") / second("1"), 1.1);
}

TEST_P(Looks, ACrfLooksTheSameWithManyKeyframes) {
  const Pictures pictures = Clip{Content::kSlowPan, 192, 128, 16}.pictures();
  const auto lost = [&](const char* keyint) {
    return decibels_lost(encode_pictures(pictures, on_backend({{"crf", "28"}, {"keyint", keyint}})), pictures);
  };
  EXPECT_NEAR(lost("2"), lost("250"), 1.5);
}

}  // namespace
}  // namespace warpenc::test
