// A decoder's buffer, worked out from packets alone by the arrival times of Annex C. It shares nothing with the
// encoder.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <span>
#include <vector>

#include "tests/support/encode.h"

namespace warpenc::test {

struct Channel {
  double kilobits_per_second;
  double buffer_kilobits;
  double tick_seconds = 1.0 / 30;  // Of the timestamps.
  double start = 0.9;              // How full the buffer is at the first DTS.
};

// Whether each packet has arrived by its DTS.
testing::AssertionResult arrives_in_time(std::span<const Packet> packets, const Channel& channel);

// The same by the times in the stream's own SEI messages. At a constant rate the buffer must not overflow either.
testing::AssertionResult keeps_signalled_times(std::span<const Packet> packets, const Channel& channel, bool constant);

double kilobits_of(std::span<const Packet> packets);

// Each without its start code and emulation prevention.
std::vector<std::vector<uint8_t>> nal_units(const Packet& packet);
std::vector<int> nal_types(const Packet& packet);

// From the first message of each SEI unit.
std::vector<std::vector<uint8_t>> sei_payloads(const Packet& packet, int type);

}  // namespace warpenc::test
