#include "media/transcode/source.h"

#include <fmt/core.h>

#include <filesystem>
#include <stdexcept>
#include <utility>

#include "media/files/input_file.h"
#include "media/read/y4m_header.h"
#include "media/transcode/decoded_source.h"
#include "media/transcode/y4m_source.h"

namespace warpenc::media {

std::unique_ptr<Source> open_source(const Job& job, Listener& listener) {
  const std::string& path = job.input.path;
  const bool as_it_is = !job.input.raw_size && !job.input.fps && job.input.seek == 0 && !job.input.duration &&
                        !job.crop && !job.scale && !job.output_fps && job.tags.empty() && !job.container->is_ladder();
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
  return std::make_unique<DecodedSource>(job, listener);
}

void notice_damage(Source& source, Listener& listener) {
  if (const int64_t damaged = source.damaged_frames(); damaged > 0)
    listener.notice(fmt::format("{} is damaged: {} of its frames had errors", source.demuxer()->name(), damaged));
}

}  // namespace warpenc::media
