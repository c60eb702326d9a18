#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

namespace warpenc {

// Overwrites each copy of `from` with `to`, which is as long, and tells `visit` its offset. Returns whether there was
// one.
bool replace_bytes(std::span<uint8_t> bytes, std::span<const uint8_t> from, std::span<const uint8_t> to,
                   const auto& visit) {
  uint8_t* const end = bytes.data() + bytes.size();
  uint8_t* at = bytes.data();
  while (at != end) {
    auto* found = static_cast<uint8_t*>(memmem(at, static_cast<size_t>(end - at), from.data(), from.size()));
    if (found == nullptr) break;
    at = std::ranges::copy(to, found).out;
    visit(static_cast<size_t>(found - bytes.data()));
  }
  return at != bytes.data();
}

}  // namespace warpenc
