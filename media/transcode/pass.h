// One run of the input through the encoder, into files that are not yet under their names.
#pragma once

#include <optional>

#include "media/base/listener.h"
#include "media/files/output_file.h"
#include "media/transcode/job.h"
#include "media/transcode/report.h"
#include "media/transcode/source.h"

namespace warpenc::media {

struct Outputs {
  explicit Outputs(const Job& job);

  OutputFile video;
  std::optional<OutputFile> yuv;
};

Report run_pass(const Job& job, Source& source, Outputs& outputs, Listener& listener);

}  // namespace warpenc::media
