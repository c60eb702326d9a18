// One run of the input through the encoder, into files that are not yet under their names.
#pragma once

#include <optional>

#include "cli/console.h"
#include "cli/options.h"
#include "cli/report.h"
#include "media/files/output_file.h"
#include "media/transcode/source.h"

namespace warpenc::cli {

struct Outputs {
  explicit Outputs(const Options& options);

  OutputFile video;
  std::optional<OutputFile> yuv;
  std::optional<OutputFile> json;
};

Report run_pass(const Options& options, Source& source, Outputs& outputs, Console& console);

}  // namespace warpenc::cli
