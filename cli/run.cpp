#include "cli/run.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <optional>
#include <system_error>

#include "cli/report.h"
#include "media/transcode/transcode.h"

namespace warpenc::cli {
namespace {

void write_json(const media::Report& report, std::optional<media::OutputFile>& file) {
  const std::string text = stats_json(report);
  if (file) {
    file->write(text.data(), text.size());
    file->close();
  } else if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

}  // namespace

void run(const Options& options, Console& console) {
  std::optional<media::OutputFile> json;
  if (!options.stats_json.empty() && options.stats_json != media::kStandardStream)
    json.emplace(options.stats_json, options.overwrite);
  const media::Transcoded done = media::transcode(options, console);
  const media::Report& report = done.report;
  if (console.wants_stop() && done.outputs) {
    const std::string name = done.outputs->video.commit_partial();
    if (!name.empty()) console.notice(fmt::format("interrupted: '{}' has the first {} frames", name, report.frames));
    return;
  }
  if (!options.stats_json.empty()) write_json(report, json);

  if (json) json->commit();
  done.commit();
  for (const media::ClipReport& clip : report.clips) console.print(clip_line(clip));
  for (const media::Report& rung : report.rungs) console.print(rung_line(rung));
  console.print(summary_line(report));
  if (options.stats) console.print(stats_table(report));
}

}  // namespace warpenc::cli
