#include "encoder/h264/restate.h"

#include <algorithm>
#include <array>
#include <vector>

#include "encoder/base/replace_bytes.h"
#include "encoder/h264/nal.h"
#include "encoder/h264/parameter_sets.h"

namespace warpenc::h264 {
namespace {

constexpr int kLevelPlace = 3;  // In the NAL unit, after its header, the profile and the constraint flags.

// Without its start code, which MP4 and Matroska replace with a length.
std::vector<uint8_t> sps_unit(const Config& config) {
  BitWriter rbsp;
  write_sps(config, rbsp);
  std::vector<uint8_t> bytes;
  const auto size = static_cast<ptrdiff_t>(append_nal(NalType::kSps, NalPriority::kHighest, rbsp.bytes(), bytes));
  return {bytes.end() - size, bytes.end()};
}

// What precedes the SPS in those containers' header (AVCDecoderConfigurationRecord, ISO/IEC 14496-15): a version, the
// profile, flags and level again, the size of the lengths, the count of SPSs, and the length.
std::array<uint8_t, 8> record_start(const std::vector<uint8_t>& sps) {
  return {1, sps[1], sps[2], sps[kLevelPlace], 0xFF, 0xE1, 0, static_cast<uint8_t>(sps.size())};
}

}  // namespace

bool restate(const Config& from, const Config& to, std::span<uint8_t> bytes) {
  const std::vector<uint8_t> old_sps = sps_unit(from);
  Config changed = from;
  changed.fixed_rate = to.fixed_rate;
  std::vector<uint8_t> sps = sps_unit(changed);
  // The flag can move an emulation prevention byte only after a time scale that ends in 16 zero bits.
  if (sps.size() != old_sps.size()) sps = old_sps;
  sps[kLevelPlace] = static_cast<uint8_t>(to.level);
  const std::array old_start = record_start(old_sps);
  return replace_bytes(bytes, old_sps, sps, [&](size_t offset) {
    if (offset < old_start.size()) return;
    const std::span before = bytes.subspan(offset - old_start.size(), old_start.size());
    if (std::ranges::equal(before, old_start)) std::ranges::copy(record_start(sps), before.begin());
  });
}

}  // namespace warpenc::h264
