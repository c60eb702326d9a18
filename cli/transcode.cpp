#include "cli/transcode.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <optional>
#include <system_error>

#include "media/transcode/pass.h"
#include "media/transcode/target_size.h"

namespace warpenc::cli {
namespace {

void write_json(const Report& report, std::optional<OutputFile>& file) {
  const std::string text = stats_json(report);
  if (file) {
    file->write(text.data(), text.size());
    file->close();
  } else if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

}  // namespace

void transcode(Options options, Console& console) {
  const Stopwatch watch;
  // Before the input is read, so that a name that is taken costs no waiting.
  auto outputs = std::make_unique<Outputs>(options);
  Report report = options.target_size > 0 ? fit_target_size(options, outputs, console)
                                          : run_pass(options, *open_source(options, console), *outputs, console);
  report.whole_seconds = watch.seconds();
  if (interrupted()) {
    const std::string name = options.target_size > 0 || report.frames == 0 ? "" : outputs->video.commit_partial();
    if (!name.empty()) console.notice(fmt::format("interrupted: '{}' has the first {} frames", name, report.frames));
    return;
  }
  if (!options.stats_json.empty()) write_json(report, outputs->json);

  if (outputs->yuv) outputs->yuv->commit();
  if (outputs->json) outputs->json->commit();
  outputs->video.commit();
  console.print(summary_line(report));
  if (options.stats) console.print(stats_table(report));
}

}  // namespace warpenc::cli
