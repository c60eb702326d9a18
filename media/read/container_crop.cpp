#include "media/read/container_crop.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <vector>

namespace warpenc::media {
namespace {

using ElementReader = std::optional<Element> (*)(FileBytes&, int64_t);

// All that lie at the end of a path of identifiers, in the file's order. The search ends at a Matroska cluster, since
// the headers come before the first.
std::vector<Element> find_elements(FileBytes& bytes, ElementReader read, const Element& root,
                                   std::initializer_list<uint32_t> path) {
  constexpr uint32_t kCluster = 0x1F43B675;
  std::vector<Element> found{root};
  for (const uint32_t id : path) {
    for (const Element& parent : std::exchange(found, {})) {
      for (auto child = read(bytes, parent.body); child && child->body <= parent.end && child->id != kCluster;
           child = read(bytes, child->end)) {
        if (child->id == id) found.push_back(*child);
      }
    }
  }
  return found;
}

std::optional<ContainerCrop> matroska_crop(FileBytes& bytes, Size whole, size_t video_number) {
  constexpr uint32_t kSegment = 0x18538067, kTracks = 0x1654AE6B, kTrackEntry = 0xAE, kVideo = 0xE0;
  constexpr uint32_t kBottom = 0x54AA, kTop = 0x54BB, kLeft = 0x54CC, kRight = 0x54DD;
  constexpr uint32_t kDisplayWidth = 0x54B0, kDisplayHeight = 0x54BA;
  const auto videos = find_elements(bytes, read_ebml, {0, 0, bytes.size()}, {kSegment, kTracks, kTrackEntry, kVideo});
  if (video_number >= videos.size()) return std::nullopt;
  const auto number = [&](uint32_t id) {
    const auto found = find_elements(bytes, read_ebml, videos[video_number], {id});
    if (found.empty() || found[0].end - found[0].body > 8) return 0;
    return static_cast<int>(
        std::min<uint64_t>(bytes.big_endian(found[0].body, found[0].end - found[0].body), INT_MAX / 4));
  };
  ContainerCrop crop{whole, {number(kLeft), number(kTop)}, {}, std::nullopt};
  crop.size = {whole.width - crop.corner.width - number(kRight), whole.height - crop.corner.height - number(kBottom)};
  // The display size is that of the cropped picture. One that equals the whole was written before the crop was.
  if (const Size display{number(kDisplayWidth), number(kDisplayHeight)}; display.width > 0 && display.height > 0) {
    const Size shown = display == whole ? whole : crop.size;
    crop.sample_aspect = av_div_q({display.width, display.height}, {shown.width, shown.height});
  }
  return crop;
}

// ISO/IEC 14496-12, 12.1.4: four fractions, which are the size and how far its centre is from the picture's.
std::optional<ContainerCrop> clean_aperture(FileBytes& bytes, Size whole, size_t track_number) {
  constexpr int kBeforeEntries = 8;
  constexpr int kVisualEntryFields = 78;
  const auto tables =
      find_elements(bytes, read_box, {0, 0, bytes.size()},
                    {box_id("moov"), box_id("trak"), box_id("mdia"), box_id("minf"), box_id("stbl"), box_id("stsd")});
  const auto entry =
      track_number < tables.size() ? read_box(bytes, tables[track_number].body + kBeforeEntries) : std::nullopt;
  if (!entry) return std::nullopt;
  const auto found =
      find_elements(bytes, read_box, {0, entry->body + kVisualEntryFields, entry->end}, {box_id("clap")});
  if (found.empty()) return std::nullopt;
  const auto fraction = [&](int index) {
    const auto term = [&](int at) { return static_cast<int32_t>(bytes.big_endian(found[0].body + 8 * index + at, 4)); };
    return std::clamp(static_cast<double>(term(0)) / std::max(term(4), 1), -1e6, 1e6);
  };
  const auto nearest = [](double value) { return static_cast<int>(std::lround(value)); };
  const Size size{nearest(fraction(0)), nearest(fraction(1))};
  const auto start = [&](int side, int part, int index) {
    return static_cast<int>(std::floor((side - part) / 2.0 + fraction(index)));
  };
  return ContainerCrop{
      whole, {start(whole.width, size.width, 2), start(whole.height, size.height, 3)}, size, std::nullopt};
}

}  // namespace

std::optional<ContainerCrop> read_container_crop(const AVFormatContext& file, const AVStream& video, FileBytes& bytes) {
  const Size whole{video.codecpar->width, video.codecpar->height};
  const auto is_video = [](const AVStream* stream) { return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO; };
  std::optional<ContainerCrop> crop;
  if (is_format(file, "mov")) crop = clean_aperture(bytes, whole, video.index);
  if (is_format(file, "matroska"))
    crop = matroska_crop(bytes, whole, std::ranges::count_if(streams_of(file).first(video.index), is_video));
  if (!crop || crop->size == whole) return std::nullopt;
  const auto fits = [](int start, int length, int side) { return start >= 0 && length > 0 && start + length <= side; };
  const bool inside = fits(crop->corner.width, crop->size.width, whole.width) &&
                      fits(crop->corner.height, crop->size.height, whole.height);
  return inside ? crop : std::nullopt;
}

}  // namespace warpenc::media
