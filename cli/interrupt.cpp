#include "cli/interrupt.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

#include "media/files/unfinished_files.h"

namespace warpenc::cli {
namespace {

std::atomic<bool> winding_up;

void remove_files_and_die(int number) {
  media::remove_unfinished_files();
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

}  // namespace warpenc::cli
