// The warpenc program. docs/cli.md is its manual.

#include <exception>
#include <new>

#include "cli/batch.h"
#include "cli/interrupt.h"
#include "media/base/libav.h"
#include "media/base/usage_error.h"

int main(int argc, char** argv) {
  using namespace warpenc::cli;
  constexpr int kFailure = 1;
  constexpr int kBadUsage = 2;

  install_signal_handlers();
  capture_libav_log();
#ifdef __SANITIZE_THREAD__
  // libav's threads hand their work over by atomics, which the sanitizer cannot see in a library built without it.
  av_cpu_force_count(1);
#endif
  int status = kFailure;
  try {
    const auto command = parse_command_line(argc, argv);
    if (!command || run_jobs(plan_jobs(*command), command->quiet)) status = 0;
  } catch (const UsageError& error) {
    Console().error(error.what());
    status = kBadUsage;
  } catch (const std::bad_alloc&) {
    Console().error("out of memory");
  } catch (const std::exception& error) {
    if (!interrupted()) Console().error(error.what());
  }
  die_if_interrupted();
  return status;
}
