// One thread that serves many encoders, through their notify callbacks.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/support/encode.h"

namespace warpenc::test {

struct Order {
  Clip clip;
  Options options;
};

using Bytes = std::vector<uint8_t>;

// Appends the packets that the encoder gives.
void drain(Encoder& encoder, Bytes& bytes);

// Opens them all at once. It calls an encoder only after its callback, so it throws if one of those is missed.
std::vector<Bytes> serve_in_one_thread(const Context& context, const std::vector<Order>& orders);

// With calls that wait, and without warnings.
Bytes encode_in(const Context& context, const Order& order);

}  // namespace warpenc::test
