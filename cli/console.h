// Messages and the progress line, on standard error.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "cli/stopwatch.h"

namespace warpenc::cli {

class Console {
 public:
  Console();

  void print(const std::string& line);
  void error(const std::string& message);

  // Prints a message the first time that it is given.
  void notice(const std::string& message);

  // Cheap enough to call for every frame. `total` is an estimate, or 0 where there is none.
  void progress(int64_t frames, int64_t total, double seconds, double kilobits_per_second);

 private:
  bool terminal_;
  bool progress_shown_ = false;
  Stopwatch since_progress_;
  std::set<std::string> noticed_;
};

}  // namespace warpenc::cli
