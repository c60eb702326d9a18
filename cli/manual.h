// The manual page and the shell's completions, from the table of options.
#pragma once

#include <string>
#include <vector>

namespace warpenc::cli {

struct OptionHelp {
  std::vector<std::string> names;  // With their dashes.
  std::string value;               // What stands for its value, if it takes one.
  std::string help;
};

// The description's first line sums up the program, and the rest are examples.
std::string manual_page(const std::string& description, const std::vector<OptionHelp>& options);
std::string completion_script(const std::vector<OptionHelp>& options);

}  // namespace warpenc::cli
