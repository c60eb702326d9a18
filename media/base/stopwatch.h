// Wall-clock time of the program's own stages.
#pragma once

#include <chrono>
#include <string>

namespace warpenc::media {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Adds its lifetime to a sum.
class ScopedTimer {
 public:
  explicit ScopedTimer(double& sum) : sum_(sum) {}
  ScopedTimer(const ScopedTimer&) = delete;
  ScopedTimer& operator=(const ScopedTimer&) = delete;
  ~ScopedTimer() { sum_ += watch_.seconds(); }

 private:
  double& sum_;
  Stopwatch watch_;
};

// As warpenc_stage_time.
struct StageTime {
  std::string name;
  std::string resource;
  double seconds = 0;
  int parallelism = 1;
};

inline constexpr const char* kMainThread = "main thread";

}  // namespace warpenc::media
