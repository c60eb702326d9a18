#include "media/convert/icc_profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "media/files/file_bytes.h"

namespace warpenc::media {
namespace {

// From the connection space, which is XYZ under D50, with Bradford's adaptation.
constexpr ColourMatrix kXyzToSrgb{
    {{3.1338561, -1.6168667, -0.4906146}, {-0.9787684, 1.9161415, 0.0334540}, {0.0719453, -0.2289914, 1.4052427}}};

double linear_from_srgb(double value) {
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

class IccTags {
 public:
  explicit IccTags(std::span<const uint8_t> bytes) : bytes_({bytes.begin(), bytes.end()}, std::ssize(bytes)) {}

  std::string colour_space() { return std::string(bytes_.text(16, 4)); }

  // The text of its description, which is ASCII in version 2 and UTF-16 in version 4.
  std::string description() {
    constexpr int64_t kLongest = 200;
    const int64_t at = find("desc");
    if (at < 0) return "";
    const bool is_wide = bytes_.text(at, 4) == "mluc";
    const auto length = std::min<uint64_t>(bytes_.big_endian(at + (is_wide ? 20 : 8), 4), kLongest);
    std::string text(bytes_.text(at + (is_wide ? static_cast<int64_t>(bytes_.big_endian(at + 24, 4)) : 12), length));
    std::erase_if(text, [](char each) { return each < ' ' || each > '~'; });
    return text;
  }

  std::optional<std::array<double, 3>> colorant(const char* name) {
    const int64_t at = find(name);
    if (bytes_.text(at, 20).substr(0, 4) != "XYZ ") return std::nullopt;
    return std::array{fixed(at + 8), fixed(at + 12), fixed(at + 16)};
  }

  // Empty if there is none.
  Curve curve(const char* name) {
    const int64_t at = find(name);
    const std::string_view type = bytes_.text(at, 12).substr(0, 4);
    return type == "curv" ? sampled_curve(at) : type == "para" ? parametric_curve(at) : nullptr;
  }

 private:
  // Where its data is, or -1.
  int64_t find(std::string_view name) {
    constexpr int kTable = 132;
    constexpr int kEntryBytes = 12;
    const int64_t end =
        std::min(bytes_.size(), kTable + kEntryBytes * static_cast<int64_t>(bytes_.big_endian(kTable - 4, 4)));
    for (int64_t at = kTable; at < end; at += kEntryBytes) {
      if (bytes_.text(at, 4) == name) return static_cast<int64_t>(bytes_.big_endian(at + 4, 4));
    }
    return -1;
  }

  double fixed(int64_t at) { return static_cast<int32_t>(bytes_.big_endian(at, 4)) / 65536.0; }

  // Clause 10.5: no entry is the identity, one is a gamma, and more are a table.
  Curve sampled_curve(int64_t at) {
    const uint64_t count = bytes_.big_endian(at + 8, 4);
    if (bytes_.text(at, 12 + 2 * count).empty()) return nullptr;
    std::vector<double> table(count);
    for (int64_t next = at + 10; double& entry : table) entry = static_cast<double>(bytes_.big_endian(next += 2, 2));
    if (count < 2) return [gamma = count == 0 ? 1 : table[0] / 256](double x) { return std::pow(x, gamma); };
    return [table](double x) {
      const double place = x * static_cast<double>(table.size() - 1);
      const size_t below = std::min(static_cast<size_t>(place), table.size() - 2);
      return std::lerp(table[below], table[below + 1], place - static_cast<double>(below)) / 65535;
    };
  }

  // Clause 10.16: five functions, which are all cases of (ax + b)^g + e from d on, and cx + f below.
  Curve parametric_curve(int64_t at) {
    constexpr std::array kParameterCounts{1, 3, 4, 5, 7};
    const uint64_t kind = bytes_.big_endian(at + 8, 2);
    if (kind >= kParameterCounts.size() || bytes_.text(at, 12 + 4 * kParameterCounts[kind]).empty()) return nullptr;
    std::array<double, 7> given{1, 1};
    for (int i = 0; i < kParameterCounts[kind]; ++i) given[i] = fixed(at + 12 + 4 * i);
    if (kind == 2) given[5] = given[3];  // There c is the offset, and the base is 0 below -b/a.
    return [given](double x) {
      const auto [g, a, b, c, d, e, f] = given;
      return x >= d ? std::pow(std::max(a * x + b, 0.0), g) + e : c * x + f;
    };
  }

  FileBytes bytes_;
};

std::optional<IccProfile> read_rgb_profile(IccTags& tags) {
  IccProfile profile{{tags.curve("rTRC"), tags.curve("gTRC"), tags.curve("bTRC")}, {}};
  const std::array colorants{tags.colorant("rXYZ"), tags.colorant("gXYZ"), tags.colorant("bXYZ")};
  for (int from = 0; from < 3; ++from) {
    if (!colorants[from] || !profile.curves[from]) return std::nullopt;
    for (int to = 0; to < 3; ++to) {
      for (int axis = 0; axis < 3; ++axis) profile.to_srgb[to][from] += kXyzToSrgb[to][axis] * (*colorants[from])[axis];
    }
  }
  return profile;
}

}  // namespace

double srgb_from_linear(double light) {
  return light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
}

bool IccProfile::is_srgb() const {
  constexpr double kSameMatrix = 0.004;
  constexpr double kSameValue = 1.0 / 255;
  constexpr int kSteps = 32;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      if (std::abs(to_srgb[row][column] - kSameColours[row][column]) > kSameMatrix) return false;
    }
    for (int step = 0; step <= kSteps; ++step) {
      const double value = static_cast<double>(step) / kSteps;
      if (std::abs(srgb_from_linear(curves[row](value)) - value) > kSameValue) return false;
    }
  }
  return true;
}

IccProfile read_icc_profile(std::span<const uint8_t> bytes, const std::string& owner) {
  IccTags tags(bytes);
  const std::string description = tags.description();
  if (tags.colour_space() == "RGB ") {
    if (const auto profile = read_rgb_profile(tags)) return *profile;
    // The ICC's own profiles of version 4 describe sRGB by tables.
    if (description.starts_with("sRGB")) return {{linear_from_srgb, linear_from_srgb, linear_from_srgb}, kSameColours};
  }
  if (const Curve grey = tags.curve("kTRC"); grey && tags.colour_space() == "GRAY")
    return {{grey, grey, grey}, kSameColours};
  throw std::runtime_error(fmt::format(
      "{} has an ICC profile{} that is not one of RGB or grey curves and a matrix: convert the picture to sRGB first",
      owner, description.empty() ? "" : fmt::format(", '{}',", description)));
}

}  // namespace warpenc::media
