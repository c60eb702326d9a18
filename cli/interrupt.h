// Removes unfinished files when a signal ends the program.
#pragma once

#include <atomic>
#include <string>

namespace warpenc::cli {

// Also turns the signals that a failed write raises into plain errors.
void install_signal_handlers();

// While this lives, an interrupt removes the file.
class RemoveOnInterrupt {
 public:
  explicit RemoveOnInterrupt(const std::string& path);
  RemoveOnInterrupt(const RemoveOnInterrupt&) = delete;
  RemoveOnInterrupt& operator=(const RemoveOnInterrupt&) = delete;
  ~RemoveOnInterrupt() { *armed_ = false; }

 private:
  std::atomic<bool>* armed_ = nullptr;
};

}  // namespace warpenc::cli
