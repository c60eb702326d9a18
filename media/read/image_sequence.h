// Numbered images. libav finds the last one by guessing, and stops at a gap or stumbles over it, so the folder is
// listed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace warpenc::media {

class ImageSequence {
 public:
  // Nothing unless `path` is a pattern, which it is only where no file has that name. Throws if no image fits it.
  static std::optional<ImageSequence> find(const std::string& path);

  [[nodiscard]] int first_number() const { return numbers_.front(); }
  // How many images there are before the first gap.
  [[nodiscard]] int64_t length() const { return length_; }

  [[nodiscard]] std::string name_at(int64_t index) const { return name_of(numbers_[index]); }

  // Both throw, and name the image.
  void refuse_gap() const;
  void check_whole(int64_t images_read) const;

 private:
  explicit ImageSequence(std::string pattern);
  [[nodiscard]] std::string name_of(int number) const;

  std::string pattern_;
  std::vector<int> numbers_;  // Rising.
  int64_t length_ = 0;
};

}  // namespace warpenc::media
