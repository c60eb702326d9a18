// The first Ctrl-C asks the program to wind up. A second, or another signal, removes its unfinished files and ends it.
#pragma once

#include <atomic>
#include <string>

namespace warpenc::cli {

// Also turns the signals that a failed write raises into plain errors.
void install_signal_handlers();

bool interrupted();
void die_if_interrupted();

// While this lives, a fatal signal removes the file.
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
