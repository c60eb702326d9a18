#include "media/transcode/source.h"

#include <fmt/core.h>

#include <filesystem>
#include <stdexcept>
#include <utility>

#include "media/files/input_file.h"
#include "media/read/y4m_header.h"
#include "media/transcode/decoded_source.h"
#include "media/transcode/y4m_source.h"

namespace warpenc::cli {

std::unique_ptr<Source> open_source(const Options& options, Console& console) {
  const std::string& path = options.input;
  const bool as_it_is =
      !options.input_size && !options.fps && options.seek == 0 && !options.duration && !options.crop && !options.scale;
  // A pipe can be read only once, so only a regular file is looked at before libav gets it.
  std::error_code unreadable;  // libav will name the cause.
  if (path != "-" && std::filesystem::is_regular_file(path, unreadable)) {
    auto file = std::make_unique<InputFile>(path);
    if (file->size() == 0) throw std::runtime_error(fmt::format("'{}' is empty", path));
    if (const auto header = read_y4m_header(*file);
        header && header->ready_to_encode && !header->interlaced && as_it_is) {
      return std::make_unique<Y4mSource>(std::move(file), *header);
    }
  }
  return std::make_unique<DecodedSource>(options, console);
}

}  // namespace warpenc::cli
