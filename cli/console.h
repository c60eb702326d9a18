// Messages and the progress line, on standard error.
#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <string>

#include "media/base/stopwatch.h"

namespace warpenc::cli {

// Any thread may give a notice.
class Console {
 public:
  // `subject` starts each message. With `quiet`, only errors are printed.
  explicit Console(bool quiet = false, std::string subject = "");
  ~Console();

  void print(const std::string& line);
  void error(const std::string& message);

  // Prints a message the first time that it is given.
  void notice(const std::string& message);

  // Cheap enough to call for every frame. `total` is an estimate, or 0 where there is none.
  void progress(int64_t frames, int64_t total, double seconds, double kilobits_per_second);

 private:
  void write_line(const std::string& line);

  bool quiet_;
  std::string subject_;
  bool terminal_;
  std::mutex mutex_;
  bool progress_shown_ = false;
  Stopwatch since_progress_;
  std::set<std::string> noticed_;
};

}  // namespace warpenc::cli
