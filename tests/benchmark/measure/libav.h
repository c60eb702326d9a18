// Ownership and errors for libavcodec.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>

extern "C" {
#include <libavcodec/avcodec.h>
}

namespace warpenc::bench {

template <typename T>
struct Release {
  void operator()(T* owned) const { release(&owned); }
  void (*release)(T**);
};

template <typename T>
using Owned = std::unique_ptr<T, Release<T>>;

template <typename T>
Owned<T> own(T* pointer, void (*release)(T**)) {
  if (!pointer) throw std::bad_alloc();
  return {pointer, {release}};
}

inline void check(int status, const std::string& action) {
  if (status >= 0) return;
  char text[AV_ERROR_MAX_STRING_SIZE];
  throw std::runtime_error("FFmpeg cannot " + action + ": " + av_make_error_string(text, sizeof(text), status));
}

}  // namespace warpenc::bench
