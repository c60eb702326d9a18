#include "cli/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

namespace warpenc::cli {
namespace {

constexpr double kTerminalInterval = 0.2;
constexpr double kLogInterval = 5;
constexpr const char* kClearLine = "\r\033[K";

// Unlike fmt::print this does not throw: a closed standard error is no reason to lose an encode.
void write_text(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

Console::Console() : terminal_(isatty(STDERR_FILENO) != 0) {}

void Console::print(const std::string& line) {
  write_text((progress_shown_ ? kClearLine : "") + line + "\n");
  progress_shown_ = false;
}

void Console::error(const std::string& message) { print("warpenc: error: " + message); }

void Console::notice(const std::string& message) {
  if (noticed_.insert(message).second) print("warpenc: " + message);
}

void Console::progress(int64_t frames, int64_t total, double seconds, double kilobits_per_second) {
  if (since_progress_.seconds() < (terminal_ ? kTerminalInterval : kLogInterval)) return;
  since_progress_ = {};
  const std::string share = total >= frames ? fmt::format(" of {} ({}%)", total, 100 * frames / total) : "";
  const std::string line =
      fmt::format("frame {}{}, {:.1f} frames/s, {:.0f} kb/s", frames, share, frames / seconds, kilobits_per_second);
  write_text(terminal_ ? kClearLine + line : line + "\n");
  progress_shown_ = terminal_;
}

}  // namespace warpenc::cli
