// The command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options.h"

namespace warpenc::cli {

struct Command {
  std::vector<std::string> inputs;
  Options options;  // Without an input, and with the output as it was given.
  bool quiet = false;
};

// Nothing if it asked only for a text, such as the help, which has been printed. Throws UsageError.
std::optional<Command> parse_command_line(int argc, const char* const* argv);

}  // namespace warpenc::cli
