// The program's own parsers: the values of its options, and the Y4M header.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

#include "cli/option_values.h"
#include "media/read/y4m_header.h"
#include "tests/fuzz/target.h"

namespace warpenc::fuzz {

void run(const std::string& text) {
  const auto refusable = [](const auto& call) {
    try {
      call();
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
    }
  };
  refusable([&] { cli::read_count("frames", text); });
  refusable([&] { cli::read_byte_count(text); });
  refusable([&] { cli::read_microseconds("seek", text, 0); });
  refusable([&] { cli::read_rate("fps", text); });
  refusable([&] { cli::read_clips(text); });
  refusable([&] { cli::read_rungs(text); });
  refusable([&] { cli::read_tag(text); });
  refusable([&] { cli::read_input_size(text); });
  refusable([&] { cli::read_scale(text); });
  refusable([&] { cli::read_crop(text); });

  static const int kFile = memfd_create("y4m", 0);
  if (ftruncate(kFile, 0) != 0 || pwrite(kFile, text.data(), text.size(), 0) < 0) std::abort();
  refusable([&] { media::read_y4m_header(media::InputFile("/proc/self/fd/" + std::to_string(kFile))); });
}

}  // namespace warpenc::fuzz
