#include "media/transcode/transcode.h"

#include <utility>

#include "media/transcode/target_size.h"

namespace warpenc::media {

Transcoded transcode(Job job, Listener& listener) {
  const Stopwatch watch;
  // Before the input is read, so that a name that is taken costs no waiting.
  auto outputs = std::make_unique<Outputs>(job);
  Report report = job.target_size > 0 ? fit_target_size(job, outputs, listener)
                                      : run_pass(job, *open_source(job, listener), *outputs, listener);
  report.whole_seconds = watch.seconds();
  if (listener.wants_stop() && (job.target_size > 0 || report.frames == 0)) outputs.reset();
  return {std::move(report), std::move(outputs)};
}

}  // namespace warpenc::media
