// The figures of a run, as a summary line, a table or JSON.
#pragma once

#include <string>

#include "media/transcode/report.h"

namespace warpenc::cli {

std::string clip_line(const media::ClipReport& clip);
std::string rung_line(const media::Report& rung);
std::string summary_line(const media::Report& report);
std::string stats_table(const media::Report& report);
std::string stats_json(const media::Report& report);

}  // namespace warpenc::cli
