#include "encoder/colour/icc_profile.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>

#include "encoder/base/error.h"
#include "encoder/base/text.h"
#include "encoder/colour/spaces.h"

namespace warpenc::colour {
namespace {

struct Unusable {
  std::string cause;
};

// Big-endian fields, each checked against the end.
class Fields {
 public:
  explicit Fields(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  [[nodiscard]] std::span<const uint8_t> part(size_t start, size_t size) const {
    if (start > bytes_.size() || size > bytes_.size() - start) throw Unusable{"it is damaged"};
    return bytes_.subspan(start, size);
  }

  [[nodiscard]] uint32_t number(size_t start, size_t size = 4) const {
    uint32_t value = 0;
    for (const uint8_t byte : part(start, size)) value = value << 8 | byte;
    return value;
  }

  [[nodiscard]] double fixed_point(size_t start) const { return static_cast<int32_t>(number(start)) / 65536.0; }
  [[nodiscard]] std::string_view signature(size_t start) const {
    return {reinterpret_cast<const char*>(part(start, 4).data()), 4};
  }

  // From the table of tags, which follows the header (clause 7.3).
  [[nodiscard]] Fields tag(std::string_view name) const {
    constexpr size_t kHeaderBytes = 128;
    for (size_t index = 0; index < number(kHeaderBytes); ++index) {
      const size_t entry = kHeaderBytes + 4 + 12 * index;
      if (signature(entry) == name) return Fields(part(number(entry + 4), number(entry + 8)));
    }
    throw Unusable{"it is not made of a matrix and curves"};
  }

 private:
  std::span<const uint8_t> bytes_;
};

// Version 2 has ASCII, and version 4 has UTF-16 in several languages, of which this takes the first's ASCII.
std::string name_of(const Fields& profile) {
  constexpr size_t kLongest = 64;
  try {
    const Fields text = profile.tag("desc");
    const bool is_utf16 = text.signature(0) == "mluc";
    std::string name;
    for (const uint8_t byte : is_utf16 ? text.part(text.number(24), text.number(20)) : text.part(12, text.number(8))) {
      if (byte >= ' ' && byte <= '~' && name.size() < kLongest) name += static_cast<char>(byte);
    }
    return formatted("\"{}\"", name);
  } catch (const Unusable&) {
    return "with no name";
  }
}

// A curveType: no entry is the identity, one is a gamma, and more are a table.
IccProfile::Curve read_sampled_curve(const Fields& tag) {
  IccProfile::Curve curve;
  const size_t count = tag.number(8);
  if (count == 1) curve.gamma = tag.number(12, 2) / 256.0;
  for (size_t i = 0; count > 1 && i < count; ++i) curve.table.push_back(tag.number(12 + 2 * i, 2) / 65535.0);
  return curve;
}

// A parametricCurveType. Its five functions are all cases of the last.
IccProfile::Curve read_parametric_curve(const Fields& tag) {
  constexpr std::array kParameterCounts{1, 3, 4, 5, 7};
  const uint32_t function = tag.number(8, 2);
  if (function >= kParameterCounts.size()) throw Unusable{formatted("it has a curve of the unknown type {}", function)};
  IccProfile::Curve curve;
  const std::array parameters{&curve.gamma, &curve.a, &curve.b, &curve.c, &curve.d, &curve.e, &curve.f};
  for (int i = 0; i < kParameterCounts[function]; ++i) *parameters[i] = tag.fixed_point(12 + 4 * i);
  if (function == 2) std::swap(curve.c, curve.e);  // Its fourth is an offset. A negative base gives 0 anyway.
  return curve;
}

IccProfile::Curve read_curve(const Fields& tag) {
  if (tag.signature(0) == "curv") return read_sampled_curve(tag);
  if (tag.signature(0) == "para") return read_parametric_curve(tag);
  throw Unusable{"it is damaged"};
}

}  // namespace

IccProfile::IccProfile(std::span<const uint8_t> bytes) {
  constexpr double kLargestColorant = 4;  // Real ones are below 1. This keeps the kernel's fixed point in range.
  const Fields profile(bytes);
  try {
    if (profile.signature(36) != "acsp") throw Unusable{"it is damaged"};
    if (profile.signature(16) == "GRAY") {
      curves_.fill(read_curve(profile.tag("kTRC")));
      to_xyz_ = rgb_to_xyz(kBt709);
      return;
    }
    if (profile.signature(16) != "RGB ") throw Unusable{"it is for neither RGB nor grey"};
    for (int channel = 0; channel < 3; ++channel) {
      const std::string letter(1, "rgb"[channel]);
      curves_[channel] = read_curve(profile.tag(letter + "TRC"));
      for (int row = 0; row < 3; ++row) {
        to_xyz_[row][channel] = profile.tag(letter + "XYZ").fixed_point(8 + 4 * row);
        if (std::abs(to_xyz_[row][channel]) > kLargestColorant) throw Unusable{"it is damaged"};
      }
    }
  } catch (const Unusable& unusable) {
    throw EncoderError(WARPENC_ERROR_ARGUMENT,
                       formatted("the ICC profile {} cannot be applied, since {}: convert the pictures to sRGB, or set "
                                 "keep-color to ignore it",
                                 name_of(profile), unusable.cause));
  }
}

double IccProfile::light_of(int channel, double signal) const {
  const Curve& curve = curves_[channel];
  if (curve.table.empty()) {
    const double light =
        signal < curve.d ? curve.c * signal + curve.f : power(curve.a * signal + curve.b, curve.gamma) + curve.e;
    return std::clamp(light, 0.0, 1.0);
  }
  const double place = signal * static_cast<double>(curve.table.size() - 1);
  const size_t below = std::min(static_cast<size_t>(place), curve.table.size() - 2);
  return curve.table[below] + (curve.table[below + 1] - curve.table[below]) * (place - static_cast<double>(below));
}

bool IccProfile::is_srgb() const {
  constexpr double kColorantTolerance = 0.002;
  constexpr double kOneLevel = 1.0 / 255;
  constexpr int kSteps = 16;
  const Matrix3 srgb = rgb_to_xyz(kBt709);
  for (int channel = 0; channel < 3; ++channel) {
    for (int row = 0; row < 3; ++row) {
      if (std::abs(to_xyz_[row][channel] - srgb[row][channel]) > kColorantTolerance) return false;
    }
    for (int step = 0; step <= kSteps; ++step) {
      const double signal = static_cast<double>(step) / kSteps;
      if (std::abs(signal_of(Transfer::kSrgb, light_of(channel, signal)) - signal) > kOneLevel) return false;
    }
  }
  return true;
}

}  // namespace warpenc::colour
