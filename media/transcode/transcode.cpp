#include "media/transcode/transcode.h"

#include <fmt/core.h>

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "media/base/errors.h"
#include "media/read/sections.h"
#include "media/transcode/clips.h"
#include "media/transcode/ladder.h"
#include "media/transcode/rungs.h"
#include "media/transcode/target_size.h"

namespace warpenc::media {
namespace {

Transcoded run_passes(Job& job, Listener& listener) {
  const Stopwatch watch;
  check_ladder_choices(job);
  if (job.clips) {
    Report report = cut_clips(job, listener);
    report.whole_seconds = watch.seconds();
    return {std::move(report), nullptr};
  }
  // Before the input is read, so that a name that is taken costs no waiting.
  auto outputs = std::make_unique<Outputs>(job);
  Report report = job.container->is_ladder() ? write_ladder(job, outputs->video, listener)
                  : job.target_size > 0      ? fit_target_size(job, outputs, listener)
                                             : run_pass(job, *open_source(job, listener), *outputs, listener);
  report.whole_seconds = watch.seconds();
  if (listener.wants_stop() && (job.target_size > 0 || job.container->is_ladder() || report.frames == 0))
    throw Stopped();
  return {std::move(report), std::move(outputs)};
}

// libav, the C++ library and the encoder each pass on EAGAIN in its bare words when they cannot start a thread.
bool is_lack_of_threads(std::string_view message) {
  return message.ends_with(std::generic_category().message(EAGAIN)) && !message.starts_with("cannot write") &&
         !message.starts_with("cannot read");
}

}  // namespace

void Transcoded::commit() const {
  if (!outputs) return;
  if (outputs->yuv) outputs->yuv->commit();
  outputs->video.commit();
}

Transcoded transcode(Job job, Listener& listener) {
  try {
    return run_passes(job, listener);
  } catch (const std::runtime_error& error) {
    if (!is_lack_of_threads(error.what())) throw;
    throw std::runtime_error(
        fmt::format("cannot encode {}: the system refuses to start more threads ({} were asked for): ask for fewer, or "
                    "raise the limit on processes or memory",
                    name_of(job.input), job.given("threads", "as many as there are cores")));
  }
}

}  // namespace warpenc::media
