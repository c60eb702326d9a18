#include "cli/program.h"

#include <exception>
#include <string_view>

#include "cli/batch.h"
#include "cli/doctor.h"
#include "cli/interrupt.h"
#include "media/base/errors.h"
#include "media/base/libav.h"

namespace warpenc::cli {

int run_program(int argc, const char* const* argv) {
  constexpr int kFailure = 1;
  constexpr int kBadUsage = 2;

  install_signal_handlers();
  media::capture_libav_log();
#ifdef __SANITIZE_THREAD__
  // libav's threads hand their work over by atomics, which the sanitizer cannot see in a library built without it.
  av_cpu_force_count(1);
#endif
  int status = kFailure;
  try {
    if (argc == 2 && std::string_view(argv[1]) == "doctor") {
      if (run_doctor()) status = 0;
    } else {
      const auto command = parse_command_line(argc, argv);
      if (!command || run_jobs(plan_jobs(*command), command->quiet)) status = 0;
    }
  } catch (const media::UsageError& error) {
    Console().error(error);
    status = kBadUsage;
  } catch (const std::exception& error) {
    if (!interrupted()) Console().error(error);
  }
  die_if_interrupted();
  return status;
}

}  // namespace warpenc::cli
