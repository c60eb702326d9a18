// The warpenc program, which the Python package holds too. docs/cli.md is its manual.
#pragma once

namespace warpenc::cli {

// Takes over the process's signals. Returns the exit status.
int run_program(int argc, const char* const* argv);

}  // namespace warpenc::cli
