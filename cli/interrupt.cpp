#include "cli/interrupt.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <stdexcept>

namespace warpenc::cli {
namespace {

// The handler may run on any thread at any time, so it reads only memory that is never freed.
struct Slot {
  std::atomic<bool> armed;
  std::array<char, PATH_MAX> path;
};
std::array<Slot, 8> slots;
std::atomic<bool> winding_up;

void remove_files_and_die(int number) {
  for (const Slot& slot : slots) {
    if (slot.armed) unlink(slot.path.data());
  }
  // Dying of the signal, not exiting, is what makes a shell stop its loop.
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void on_signal(int number) {
  if (number != SIGINT || winding_up.exchange(true)) remove_files_and_die(number);
}

}  // namespace

bool interrupted() { return winding_up; }

void die_if_interrupted() {
  if (winding_up) remove_files_and_die(SIGINT);
}

void install_signal_handlers() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT}) {
    // One that was ignored, as under nohup, stays so.
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    action.sa_handler = on_signal;
    action.sa_flags = 0;  // A read that waits on a pipe must return.
    sigaction(number, &action, nullptr);
  }
}

RemoveOnInterrupt::RemoveOnInterrupt(const std::string& path) {
  const auto slot = std::find_if(slots.begin(), slots.end(), [](const Slot& each) { return !each.armed; });
  if (slot == slots.end()) throw std::length_error("too many output files are open");
  if (path.size() >= slot->path.size()) throw std::length_error("the path '" + path + "' is too long");
  std::copy_n(path.c_str(), path.size() + 1, slot->path.begin());
  armed_ = &slot->armed;
  *armed_ = true;
}

}  // namespace warpenc::cli
