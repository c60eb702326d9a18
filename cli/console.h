// Messages and the progress line, on standard error.
#pragma once

#include <exception>
#include <mutex>
#include <set>
#include <string>

#include "media/base/listener.h"
#include "media/base/stopwatch.h"

namespace warpenc::cli {

class Console final : public media::Listener {
 public:
  // `subject` starts each message. With `quiet`, only errors are printed.
  explicit Console(bool quiet = false, std::string subject = "");
  ~Console() override;

  void print(const std::string& line);
  void error(const std::string& message);
  // With the option that would avoid it, if there is one.
  void error(const std::exception& failure);

  // Prints a message the first time that it is given.
  void notice(const std::string& message) override;

  void progress(const media::Progress& progress) override;
  [[nodiscard]] bool wants_stop() const override;

 private:
  void write_line(const std::string& line);

  bool quiet_;
  std::string subject_;
  bool terminal_;
  std::mutex mutex_;
  bool progress_shown_ = false;
  media::Stopwatch since_progress_;
  std::set<std::string> noticed_;
};

}  // namespace warpenc::cli
