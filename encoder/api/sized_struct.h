// Passes the API's structs to and from callers that were compiled against an older or newer header.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <type_traits>

#include "encoder/api/guard.h"
#include "encoder/base/text.h"
#include "warpenc/warpenc.h"

namespace warpenc::api {

// The least size that a released header gave each struct. Only those that have grown since are listed.
template <typename Struct>
inline constexpr size_t kFirstSize = sizeof(Struct);
template <>
inline constexpr size_t kFirstSize<warpenc_frame> = offsetof(warpenc_frame, colour);
template <>
inline constexpr size_t kFirstSize<warpenc_packet> = offsetof(warpenc_packet, sar_width);
template <>
inline constexpr size_t kFirstSize<warpenc_stream_info> = offsetof(warpenc_stream_info, colour);

// A larger size comes from a struct that was never initialised.
inline constexpr size_t kMaxStructSize = 4096;

template <typename Struct>
Struct& require_sized(Struct* pointer, const char* name) {
  const size_t size = require(pointer, name).struct_size;
  if (size < kFirstSize<std::remove_const_t<Struct>> || size > kMaxStructSize) {
    refuse_argument(formatted("{}'s struct_size is {}: set it to the struct's sizeof, {}", name, size, sizeof(Struct)));
  }
  return *pointer;
}

// Fields that the caller lacks read as zero. Fields that we lack must be zero, or we would ignore a request.
template <typename Struct>
Struct read_sized(const Struct* pointer, const char* name) {
  const size_t size = require_sized(pointer, name).struct_size;
  const size_t known = std::min(size, sizeof(Struct));
  const auto* bytes = reinterpret_cast<const unsigned char*>(pointer);
  if (std::any_of(bytes + known, bytes + size, [](unsigned char byte) { return byte != 0; })) {
    refuse_argument(formatted("{} uses fields that warpenc {} does not have", name, warpenc_version()));
  }
  Struct result{};
  std::memcpy(&result, pointer, known);
  return result;
}

// Fills as much of `target` as both sides know.
template <typename Struct>
void write_sized(Struct value, Struct& target) {
  value.struct_size = target.struct_size;
  std::memcpy(&target, &value, std::min(target.struct_size, sizeof(Struct)));
}

}  // namespace warpenc::api
