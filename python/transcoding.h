// The program's work on one input, for a caller that watches it from another thread.
#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "cli/options.h"
#include "media/base/listener.h"

namespace warpenc::python {

class Transcoding final : private media::Listener {
 public:
  // The program's arguments, for one input. Throws UsageError.
  explicit Transcoding(const std::vector<std::string>& arguments);

  // Returns the figures of --stats-json. After a stop it throws, and leaves no file.
  std::string run();
  void stop() { stops_ = true; }

  [[nodiscard]] media::Progress latest();
  std::vector<std::string> take_notices();

 private:
  void notice(const std::string& message) override;
  void progress(const media::Progress& progress) override;
  [[nodiscard]] bool wants_stop() const override { return stops_; }

  cli::Options job_;
  std::atomic<bool> stops_ = false;
  std::mutex mutex_;
  media::Progress progress_{};
  std::set<std::string> noticed_;
  std::vector<std::string> notices_;
};

// Runs `call` with the arguments as main() would get them.
auto with_argv(const std::vector<std::string>& arguments, const auto& call) {
  std::vector<const char*> argv{"warpenc"};
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  return call(static_cast<int>(argv.size()), argv.data());
}

}  // namespace warpenc::python
