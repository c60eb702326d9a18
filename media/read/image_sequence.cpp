#include "media/read/image_sequence.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>
#include <set>
#include <stdexcept>
#include <utility>

#include "media/base/libav.h"

namespace warpenc::media {

std::optional<ImageSequence> ImageSequence::find(const std::string& path) {
  std::error_code unreadable;
  if (std::filesystem::exists(path, unreadable) || av_filename_number_test(path.c_str()) == 0) return std::nullopt;
  return ImageSequence(path);
}

ImageSequence::ImageSequence(std::string pattern) : pattern_(std::move(pattern)) {
  // The names of two long numbers part where the number starts, which may be in the name of a folder.
  const std::string one = name_of(1'000'000'000);
  const std::filesystem::path prefix(one.begin(), std::ranges::mismatch(one, name_of(2'000'000'000)).in1);
  const std::string stem = prefix.filename();
  std::set<int> numbers;
  std::error_code error;
  for (const auto& entry :
       std::filesystem::directory_iterator(prefix.has_parent_path() ? prefix.parent_path() : ".", error)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(stem)) continue;
    int64_t number = 0;
    // What follows the number may start with a digit too.
    for (size_t at = stem.size(); av_isdigit(name[at]) != 0 && (number = 10 * number + name[at] - '0') < INT_MAX;
         ++at) {
      if (std::error_code missing; std::filesystem::exists(name_of(number), missing)) numbers.insert(number);
    }
  }
  if (numbers.empty()) {
    throw std::runtime_error(fmt::format("cannot read '{}': {}", pattern_,
                                         error ? error.message() : "no file has that name, or fits it as a pattern"));
  }
  numbers_.assign(numbers.begin(), numbers.end());
  while (length_ < std::ssize(numbers_) && numbers_[length_] == first_number() + length_) ++length_;
}

std::string ImageSequence::name_of(int number) const {
  std::array<char, PATH_MAX> name{};
  av_get_frame_filename(name.data(), name.size(), pattern_.c_str(), number);
  return name.data();
}

void ImageSequence::refuse_gap() const {
  if (length_ == std::ssize(numbers_)) return;
  const int first = numbers_[length_ - 1] + 1;
  const int last = numbers_[length_] - 1;
  const std::string missing = first == last ? fmt::format("'{}' is", name_of(first))
                                            : fmt::format("'{}' to '{}' are", name_of(first), name_of(last));
  throw std::runtime_error(
      fmt::format("{} missing from '{}', which goes on to '{}'", missing, pattern_, name_of(numbers_.back())));
}

void ImageSequence::check_whole(int64_t images_read) const {
  if (images_read >= length_) return refuse_gap();
  throw std::runtime_error(fmt::format("'{}' is empty or cannot be read", name_at(images_read)));
}

}  // namespace warpenc::media
