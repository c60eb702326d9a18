// A frame with an ICC profile looks right, or is refused by the profile's name.
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "tests/conformance/colour_patches.h"

namespace warpenc::test {
namespace {

using testing::IsSubstring;
using IccTags = std::map<std::string, std::string>;

std::string big_endian(size_t value) { return {char(value >> 24), char(value >> 16), char(value >> 8), char(value)}; }

std::string with_numbers(std::string tag, const std::vector<double>& numbers) {
  for (const double number : numbers) tag += big_endian(std::lround(65536 * number));
  return tag;
}

std::string profile_of(const IccTags& tags, const std::string& space = "RGB ") {
  std::string table = std::string(128, '\0').replace(16, 4, space).replace(36, 4, "acsp") + big_endian(tags.size());
  std::string data;
  for (const auto& [name, tag] : tags) {
    table += name + big_endian(132 + 12 * tags.size() + data.size()) + big_endian(tag.size());
    data += tag;
  }
  return table + data;
}

IccTags rgb_tags(const std::array<Colour3, 3>& colorants, const std::string& curve) {
  IccTags tags{{"desc", "desc" + big_endian(0) + big_endian(7) + "Screen" + '\0'}};
  for (int channel = 0; channel < 3; ++channel) {
    const std::string letter(1, "rgb"[channel]);
    tags[letter + "XYZ"] = with_numbers("XYZ " + big_endian(0), {colorants[channel].begin(), colorants[channel].end()});
    tags[letter + "TRC"] = curve;
  }
  return tags;
}

constexpr std::array<Colour3, 3> kSrgb{
    {{0.43607, 0.22249, 0.01392}, {0.38515, 0.71687, 0.09708}, {0.14307, 0.06061, 0.71410}}};
constexpr std::array<Colour3, 3> kDisplayP3{
    {{0.51512, 0.24120, -0.00105}, {0.29198, 0.69225, 0.04189}, {0.15710, 0.06657, 0.78407}}};
const std::string kSrgbCurve =
    with_numbers("para" + big_endian(0) + big_endian(3 << 16), {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045});

Picture shown(const Colour3& rgb, const std::string& profile, const Options& options = {}) {
  PaintedFrame painted(WARPENC_FORMAT_I010, {ycbcr_of(rgb, 1)});
  painted.frame.icc_profile = reinterpret_cast<const uint8_t*>(profile.data());
  painted.frame.icc_profile_size = profile.size();
  return encode_finely({painted.frame}, with({{"input-color", "undef:undef:bt709:tv"}}, options)).reconstructions[0];
}

std::string refusal(const std::string& profile) {
  try {
    shown({0, 0, 0}, profile);
  } catch (const Error& error) {
    return error.status() == WARPENC_ERROR_ARGUMENT ? error.what() : "another status";
  }
  return "accepted";
}

TEST(IccProfile, DisplayP3BecomesSrgb) {
  const Colour3 srgb_red{0.9175, 0.2003, 0.1386};
  const std::string profile = profile_of(rgb_tags(kDisplayP3, kSrgbCurve));
  EXPECT_TRUE(shows(shown(srgb_red, profile), {ycbcr_of({1, 0, 0}, 1)}, 2.5));
  EXPECT_TRUE(shows(shown(srgb_red, profile, {{"keep-color", "on"}}), {ycbcr_of(srgb_red, 1)}));
}

TEST(IccProfile, SrgbChangesNothing) {
  const Colour3 beyond_rgb{1.05, 0.5, -0.05};  // A conversion would clip it.
  EXPECT_TRUE(same_picture(shown(beyond_rgb, profile_of(rgb_tags(kSrgb, kSrgbCurve))), shown(beyond_rgb, "")));
}

TEST(IccProfile, EachKindOfCurveApplies) {
  const std::string sampled = "curv" + big_endian(0);
  const auto parametric = [](int function, const std::vector<double>& parameters) {
    return with_numbers("para" + big_endian(0) + big_endian(function << 16), parameters);
  };
  // At a signal of a half, each gives a light of a half.
  for (const std::string& curve :
       {sampled + big_endian(0), sampled + big_endian(1) + big_endian(256 << 16),
        sampled + big_endian(2) + big_endian(65535), parametric(0, {1}), parametric(1, {1, 2, -0.5}),
        parametric(2, {2, 1, 0, 0.25}), parametric(4, {2, 1, 0, 0.5, 0.6, 0, 0.25})}) {
    for (const std::string& profile : {profile_of(rgb_tags(kSrgb, curve)), profile_of({{"kTRC", curve}}, "GRAY")})
      EXPECT_TRUE(shows(shown({0.5, 0.5, 0.5}, profile), {ycbcr_of({0.7354, 0.7354, 0.7354}, 1)}));
  }
}

TEST(IccProfile, OtherKindsAreRefusedByName) {
  IccTags tags = rgb_tags(kSrgb, kSrgbCurve);
  EXPECT_PRED_FORMAT2(IsSubstring, "\"Screen\" cannot be applied, since it is for neither",
                      refusal(profile_of(tags, "CMYK")));
  tags.erase("gXYZ");
  tags["desc"] = "mluc" + std::string(16, '\0') + big_endian(4) + big_endian(28) + std::string("\0T\0V", 4);
  EXPECT_PRED_FORMAT2(IsSubstring, "\"TV\" cannot be applied, since it is not made of a matrix",
                      refusal(profile_of(tags)));
}

TEST(IccProfile, OneThatIsCutOffIsRefused) {
  const std::string whole = profile_of(rgb_tags(kDisplayP3, kSrgbCurve));
  for (size_t size = 1; size < whole.size(); size += 23)
    EXPECT_PRED_FORMAT2(IsSubstring, "damaged", refusal(whole.substr(0, size))) << size;
}

}  // namespace
}  // namespace warpenc::test
