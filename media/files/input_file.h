// A regular file that any number of threads read at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace warpenc::media {

class InputFile {
 public:
  explicit InputFile(std::string path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int64_t size() const;

  // Returns fewer than `size` bytes only at the end of the file.
  size_t read(int64_t offset, void* data, size_t size) const;
  [[nodiscard]] std::string read_text(int64_t offset, size_t size) const;

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  int descriptor_;
};

}  // namespace warpenc::media
