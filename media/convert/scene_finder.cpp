#include "media/convert/scene_finder.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace warpenc::media {
namespace {

// A thumbnail has cells that each average some single samples, which is quick, and blind to noise and slight motion.
constexpr int kCells = 32;
constexpr int kCellSide = 6;
constexpr int kSide = kCells * kCellSide;

// A cut changes the picture by a good deal, and by much more than the frames around it do. Motion goes on over several
// frames, and a flash changes the picture twice. Drawings may move only every third frame.
constexpr int kNeighbours = 3;
constexpr double kLeastChange = 10;  // Of 255: the mean difference of luma, and those of both chroma planes.
constexpr double kLeastContrast = 2;

double change_between(const std::vector<int>& before, const std::vector<int>& after) {
  const int sum = std::transform_reduce(before.begin(), before.end(), after.begin(), 0, std::plus(),
                                        [](int first, int second) { return std::abs(first - second); });
  return static_cast<double>(sum) / (kSide * kSide);
}

}  // namespace

std::vector<int> SceneFinder::thumbnail_of(const AVFrame& frame) {
  // NVDEC gives the semi-planar twins of the CPU's formats, and exact scaling makes the same of both.
  sampler_.reset(sws_getCachedContext(sampler_.release(), frame.width, frame.height, samples_format(frame), kSide,
                                      kSide, AV_PIX_FMT_YUV444P, SWS_POINT | SWS_ACCURATE_RND | SWS_BITEXACT, nullptr,
                                      nullptr, nullptr));
  if (!sampler_) throw std::runtime_error("cannot look for scenes in pictures of this size and format");
  std::vector<uint8_t> samples(3 * kSide * kSide + AV_INPUT_BUFFER_PADDING_SIZE);
  const std::array<uint8_t*, 4> planes{&samples[0], &samples[kSide * kSide], &samples[2 * kSide * kSide]};
  constexpr std::array<int, 4> kPitches{kSide, kSide, kSide};
  check(sws_scale(sampler_.get(), frame.data, frame.linesize, 0, frame.height, planes.data(), kPitches.data()),
        "cannot look for scenes");
  std::vector<int> cells(3 * kCells * kCells);
  for (int y = 0; y < 3 * kSide; ++y) {
    for (int x = 0; x < kSide; ++x) cells[y / kCellSide * kCells + x / kCellSide] += samples[y * kSide + x];
  }
  return cells;
}

void SceneFinder::push(std::optional<Picture> picture) {
  has_ended_ = !picture;
  if (!picture) return;
  picture->frame = on_host(*picture->frame);  // NVDEC has too few surfaces to lend several.
  const std::vector<int> before = std::exchange(last_thumbnail_, thumbnail_of(*picture->frame));
  changes_.push_back(change_between(before, last_thumbnail_));
  waiting_.push_back(std::move(*picture));
}

std::optional<Picture> SceneFinder::pull() {
  if (std::ssize(waiting_) <= (has_ended_ ? 0 : kNeighbours)) return std::nullopt;
  const auto own_change = changes_.end() - std::ssize(waiting_);
  double around = 0;
  for (auto other = changes_.begin(); other != changes_.end(); ++other) {
    if (other != own_change) around = std::max(around, *other);
  }
  Picture picture = std::move(waiting_.front());
  picture.starts_scene = *own_change >= std::max(kLeastChange, kLeastContrast * around);
  waiting_.pop_front();
  if (std::ssize(changes_) > std::ssize(waiting_) + kNeighbours) changes_.pop_front();
  return picture;
}

}  // namespace warpenc::media
