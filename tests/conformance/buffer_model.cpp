#include "tests/conformance/buffer_model.h"

#include <algorithm>
#include <cmath>

namespace warpenc::test {
namespace {

constexpr double kSlack = 1e-7;  // Seconds, for the rounding of doubles.
constexpr int kSeiUnit = 6;
constexpr int kInitialDelayBits = 32;  // As the SPS declares them.
constexpr int kPictureDelayBits = 24;

double read_bits(const std::vector<uint8_t>& bytes, int first, int count) {
  uint64_t value = 0;
  for (int bit = first; bit < first + count; ++bit) value = 2 * value + (bytes.at(bit / 8) >> (7 - bit % 8) & 1);
  return static_cast<double>(value);
}

double seconds_to_send(const Packet& packet, const Channel& channel) {
  return kilobits_of({&packet, 1}) / channel.kilobits_per_second;
}

testing::AssertionResult late(const Packet& packet, double seconds) {
  return testing::AssertionFailure() << "frame " << packet.frame_index << ", of " << packet.size << " bytes, comes "
                                     << seconds << " s late";
}

}  // namespace

testing::AssertionResult arrives_in_time(std::span<const Packet> packets, const Channel& channel) {
  const double longest_wait = channel.buffer_kilobits / channel.kilobits_per_second;
  double arrived = 0;
  for (const Packet& packet : packets) {
    const double due =
        channel.start * longest_wait + static_cast<double>(packet.dts - packets[0].dts) * channel.tick_seconds;
    arrived = std::max(arrived, due - longest_wait) + seconds_to_send(packet, channel);
    if (arrived > due + kSlack) return late(packet, arrived - due);
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult keeps_signalled_times(std::span<const Packet> packets, const Channel& channel, bool constant) {
  constexpr double kDelayClock = 90000;
  const double field_seconds = channel.tick_seconds / 2;
  double arrived = 0;
  double period_start = 0;
  double longest_wait = 0;
  for (const Packet& packet : packets) {
    const auto periods = sei_payloads(packet, 0);
    const auto timings = sei_payloads(packet, 1);
    if (std::ssize(periods) != packet.keyframe || timings.size() != 1) {
      return testing::AssertionFailure() << "frame " << packet.frame_index << " lacks its timing";
    }
    double due = period_start + field_seconds * read_bits(timings[0], 0, kPictureDelayBits);
    if (read_bits(timings[0], kPictureDelayBits, kPictureDelayBits) !=
        static_cast<double>(2 * (packet.pts - packet.dts))) {
      return testing::AssertionFailure() << "frame " << packet.frame_index << " is not shown at its PTS";
    }
    double wait = longest_wait;
    if (packet.keyframe != 0) {
      wait = read_bits(periods[0], 1, kInitialDelayBits) / kDelayClock;
      longest_wait = wait + read_bits(periods[0], 1 + kInitialDelayBits, kInitialDelayBits) / kDelayClock;
      period_start = due = &packet == packets.data() ? wait : due;
      // Equations C-15 and C-16.
      const double excess = (wait - (due - arrived)) * kDelayClock;
      if (excess > 1.001 || (constant && excess < -1.001)) {
        return testing::AssertionFailure() << "frame " << packet.frame_index << "'s initial delay is off by " << excess;
      }
    }
    if (!constant) arrived = std::max(arrived, due - wait);
    if (due - arrived > channel.buffer_kilobits / channel.kilobits_per_second + kSlack) {
      return testing::AssertionFailure() << "the buffer overflows before frame " << packet.frame_index;
    }
    arrived += seconds_to_send(packet, channel);
    if (arrived > due + kSlack) return late(packet, arrived - due);
  }
  return testing::AssertionSuccess();
}

double kilobits_of(std::span<const Packet> packets) {
  double bytes = 0;
  for (const Packet& packet : packets) bytes += static_cast<double>(packet.size);
  return bytes / 125;
}

std::vector<std::vector<uint8_t>> nal_units(const Packet& packet) {
  std::vector<std::vector<uint8_t>> units;
  int zeros = 0;
  for (const uint8_t byte : packet.bytes) {
    if (zeros >= 2 && byte == 1) {
      if (!units.empty()) units.back().resize(units.back().size() - zeros);
      units.emplace_back();
    } else if (!units.empty() && (zeros != 2 || byte != 3)) {
      units.back().push_back(byte);
    }
    zeros = byte == 0 ? zeros + 1 : 0;
  }
  return units;
}

std::vector<int> nal_types(const Packet& packet) {
  std::vector<int> types;
  for (const auto& unit : nal_units(packet)) types.push_back(unit.at(0) & 31);
  return types;
}

std::vector<std::vector<uint8_t>> sei_payloads(const Packet& packet, int type) {
  std::vector<std::vector<uint8_t>> payloads;
  for (const auto& unit : nal_units(packet)) {
    if ((unit.at(0) & 31) != kSeiUnit) continue;
    auto next = unit.begin() + 1;
    const auto read_number = [&next] {
      int value = 0;
      for (; *next == 255; ++next) value += 255;
      return value + *next++;
    };
    if (read_number() != type) continue;
    const int size = read_number();
    payloads.emplace_back(next, next + size);
  }
  return payloads;
}

}  // namespace warpenc::test
