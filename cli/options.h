// The command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/container.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::cli {

inline constexpr const char* kStandardStream = "-";

struct Options {
  std::string input;
  std::string output;
  const Container* container = nullptr;
  std::string dump_yuv;    // Empty for none.
  std::string stats_json;  // Likewise.
  std::string pass_file;   // Empty unless named.
  int64_t frames = INT64_MAX;
  int64_t target_size = 0;  // In bytes.
  double max_kilobits = 0;  // What --vbv-maxrate says.
  bool overwrite = false;
  bool audio = true;
  bool stats = false;
  Settings settings;  // All but those that describe the input.
};

// Nothing if the help or the version was asked for, and has been printed. Throws UsageError.
std::optional<Options> parse_options(int argc, const char* const* argv);

}  // namespace warpenc::cli
