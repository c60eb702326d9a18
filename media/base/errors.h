// The failures that a front end tells apart. All others are plain exceptions with the file and the cause.
#pragma once

#include <stdexcept>
#include <string>

namespace warpenc::media {

// What was asked for is wrong, whatever the input.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The listener asked for a stop, and what was made so far is of no use.
class Stopped : public std::runtime_error {
 public:
  Stopped() : std::runtime_error("interrupted") {}
};

// A call of libav's failed with this AVERROR.
class LibavError : public std::runtime_error {
 public:
  LibavError(const std::string& message, int code) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

enum class Remedy { kOverwrite, kDescribeRawFrames, kDropRate, kShrink };

// A failure that another request would avoid. The front end says how to make that one, in its own words.
class Refusal : public std::runtime_error {
 public:
  Refusal(const std::string& message, Remedy remedy) : std::runtime_error(message), remedy_(remedy) {}
  [[nodiscard]] Remedy remedy() const { return remedy_; }

 private:
  Remedy remedy_;
};

}  // namespace warpenc::media
