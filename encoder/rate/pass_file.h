// What one pass leaves for the next. docs/rate-control.md gives the format. All throw EncoderError, naming the file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "encoder/rate/account.h"

namespace warpenc::rate {

struct PassFrame {
  Kind kind = kIntra;
  double seconds = 0;
  Fingerprint fingerprint{};
  Curve curve;  // Through its true size.
};

class FirstPass {
 public:
  explicit FirstPass(const Config& config);

  // Refuses a frame that the first pass did not see, and else puts the better forecast in its place.
  void inform(FrameForecast& frame) const;
  // Refuses a stream that ends after another number of frames.
  void check_length(int64_t frames) const;

  // Notes how the true size of a frame compares with what the file said.
  void compare(int64_t frame, double qp, double bits);

  struct Rest {
    Curve curve;
    double seconds = 0;
  };
  // All from this frame on.
  [[nodiscard]] Rest rest(int64_t frame) const;

 private:
  [[noreturn]] void refuse(const std::string& cause) const;

  std::string name_;
  std::vector<PassFrame> frames_;
  std::vector<Rest> rests_;
  double foreseen_ = 0;
  double spent_ = 0;
};

// Nothing is on disk until the commit, so a process that is killed leaves nothing behind.
class PassWriter {
 public:
  explicit PassWriter(const Config& config);

  // An accepted group, and the account before it. It replaces whatever was added from its first frame on.
  void add(const Attempt& attempt, const Account& account);

  // Returns the text where there is no file.
  std::string commit();

 private:
  std::string path_;  // Empty where there is no file.
  std::string header_;
  std::vector<PassFrame> frames_;
};

}  // namespace warpenc::rate
