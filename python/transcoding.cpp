#include "python/transcoding.h"

#include <algorithm>
#include <utility>

#include "cli/batch.h"
#include "cli/report.h"
#include "media/base/errors.h"
#include "media/read/nvdec.h"
#include "media/transcode/transcode.h"

namespace warpenc::python {

Transcoding::Transcoding(const std::vector<std::string>& arguments)
    : job_(cli::plan_jobs(with_argv(arguments, cli::parse_command_line).value()).at(0)) {}

std::string Transcoding::run() {
  // Even for an input that needs no decoder, for the sake of later ones in this process.
  std::ranges::for_each(job_.devices, media::decoding_device);
  const media::Transcoded done = media::transcode(job_, *this);
  if (stops_) throw media::Stopped();
  done.commit();
  return cli::stats_json(done.report);
}

media::Progress Transcoding::latest() {
  const std::lock_guard lock(mutex_);
  return progress_;
}

std::vector<std::string> Transcoding::take_notices() {
  const std::lock_guard lock(mutex_);
  return std::exchange(notices_, {});
}

void Transcoding::notice(const std::string& message) {
  const std::lock_guard lock(mutex_);
  if (noticed_.insert(message).second) notices_.push_back(message);
}

void Transcoding::progress(const media::Progress& progress) {
  const std::lock_guard lock(mutex_);
  progress_ = progress;
}

}  // namespace warpenc::python
