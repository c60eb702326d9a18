#include "media/write/chapters.h"

#include <algorithm>

namespace warpenc::media {

void copy_chapters(const AVFormatContext& file, int64_t origin, int64_t length, AVFormatContext& output) {
  output.chapters = static_cast<AVChapter**>(allocated(av_calloc(file.nb_chapters + 1, sizeof(AVChapter*))));
  for (const AVChapter* chapter : std::span(file.chapters, file.nb_chapters)) {
    const auto moved = [&](int64_t time) {
      return std::clamp<int64_t>(av_rescale_q(time, chapter->time_base, kMicroseconds) - origin, 0, length);
    };
    if (moved(chapter->end) == 0 || moved(chapter->start) == length) continue;
    auto* copy = static_cast<AVChapter*>(allocated(av_malloc(sizeof(AVChapter))));
    *copy = {chapter->id, kMicroseconds, moved(chapter->start), moved(chapter->end), nullptr};
    output.chapters[output.nb_chapters++] = copy;
    check(av_dict_copy(&copy->metadata, chapter->metadata, 0), "cannot copy a chapter");
  }
}

}  // namespace warpenc::media
