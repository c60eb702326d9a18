// The edge of the C API: null pointers become errors, and exceptions become a status and a message.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "encoder/base/error.h"
#include "warpenc/warpenc.h"

namespace warpenc::api {

[[noreturn]] inline void refuse_argument(const std::string& message) {
  throw EncoderError(WARPENC_ERROR_ARGUMENT, message);
}

// `name` is a field with its owner, such as "the frame's peak_nits".
void check_range(std::string_view name, int64_t value, int64_t low, int64_t high);

template <typename T>
T& require(T* pointer, const char* name) {
  if (pointer == nullptr) refuse_argument(std::string(name) + " is NULL");
  return *pointer;
}

// For use in a catch block. Keeps the message for last_error().
warpenc_status report_current_exception() noexcept;

const char* last_error() noexcept;

// Runs `body`, which returns a status or nothing.
template <typename Body>
warpenc_status guard(const Body& body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return WARPENC_OK;
    } else {
      return body();
    }
  } catch (...) {
    return report_current_exception();
  }
}

}  // namespace warpenc::api
