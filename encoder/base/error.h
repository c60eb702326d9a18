// The exception that the C API turns into a status and a message.
#pragma once

#include <stdexcept>
#include <string>

#include "warpenc/warpenc.h"

namespace warpenc {

class EncoderError : public std::runtime_error {
 public:
  EncoderError(warpenc_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] warpenc_status status() const { return status_; }

 private:
  warpenc_status status_;
};

}  // namespace warpenc
