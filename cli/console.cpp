#include "cli/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <new>
#include <utility>

#include "cli/interrupt.h"
#include "media/base/errors.h"

namespace warpenc::cli {
namespace {

constexpr double kTerminalInterval = 0.2;
constexpr double kLogInterval = 5;
constexpr const char* kClearLine = "\r\033[K";

// Unlike fmt::print this does not throw: a closed standard error is no reason to lose an encode.
void write_text(const std::string& text) { std::fputs(text.c_str(), stderr); }

std::string bar(double share) {
  constexpr int kWidth = 20;
  return fmt::format("[{:<{}}] ", std::string(static_cast<size_t>(kWidth * share), '#'), kWidth);
}

const char* advice(media::Remedy remedy) {
  switch (remedy) {
    case media::Remedy::kOverwrite:
      return "; give --overwrite to replace it";
    case media::Remedy::kDescribeRawFrames:
      return ": give --input-size and --fps";
    case media::Remedy::kDropRate:
      return ", so --fps does not apply to it; --output-fps changes the rate";
    case media::Remedy::kShrink:
      return " without --scale or --crop";
  }
  return "";
}

}  // namespace

Console::Console(bool quiet, std::string subject)
    : quiet_(quiet), subject_(std::move(subject)), terminal_(isatty(STDERR_FILENO) != 0) {}

Console::~Console() {
  if (progress_shown_) write_text(kClearLine);
}

void Console::write_line(const std::string& line) {
  write_text((std::exchange(progress_shown_, false) ? kClearLine : "") + line + "\n");
}

void Console::print(const std::string& line) {
  const std::lock_guard lock(mutex_);
  if (!quiet_) write_line(subject_ + line);
}

void Console::error(const std::string& message) {
  const std::lock_guard lock(mutex_);
  write_line("warpenc: error: " + subject_ + message);
}

void Console::error(const std::exception& failure) {
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr) return error("out of memory");
  const auto* refusal = dynamic_cast<const media::Refusal*>(&failure);
  error(std::string(failure.what()) + (refusal != nullptr ? advice(refusal->remedy()) : ""));
}

void Console::notice(const std::string& message) {
  const std::lock_guard lock(mutex_);
  if (noticed_.insert(message).second && !quiet_) write_line("warpenc: " + subject_ + message);
}

bool Console::wants_stop() const { return interrupted(); }

void Console::progress(const media::Progress& progress) {
  const auto [frames, total, seconds, kilobits_per_second] = progress;
  if (quiet_ || since_progress_.seconds() < (terminal_ ? kTerminalInterval : kLogInterval)) return;
  since_progress_ = {};
  std::string line =
      fmt::format("frame {}, {:.0f} frames/s, {:.0f} kb/s", frames, frames / seconds, kilobits_per_second);
  if (total >= frames) {
    const double share = static_cast<double>(frames) / total;
    const auto left = static_cast<int64_t>(seconds / share - seconds);
    line = fmt::format("{}{:.0f}%, {}, {}:{:02} left", terminal_ ? bar(share) : "", 100 * share, line, left / 60,
                       left % 60);
  }
  const std::lock_guard lock(mutex_);
  write_text(terminal_ ? kClearLine + line : subject_ + line + "\n");
  progress_shown_ = terminal_;
}

}  // namespace warpenc::cli
