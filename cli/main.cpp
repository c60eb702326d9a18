// The warpenc program. docs/cli.md is its manual.

#include <exception>
#include <new>
#include <utility>

#include "cli/console.h"
#include "cli/interrupt.h"
#include "cli/libav.h"
#include "cli/options.h"
#include "cli/transcode.h"
#include "cli/usage_error.h"

int main(int argc, char** argv) {
  using namespace warpenc::cli;
  constexpr int kFailure = 1;
  constexpr int kBadUsage = 2;

  install_signal_handlers();
  capture_libav_log();
  Console console;
  try {
    if (auto options = parse_options(argc, argv)) transcode(std::move(*options), console);
    return 0;
  } catch (const UsageError& error) {
    console.error(error.what());
    return kBadUsage;
  } catch (const std::bad_alloc&) {
    console.error("out of memory");
  } catch (const std::exception& error) {
    console.error(error.what());
  }
  return kFailure;
}
