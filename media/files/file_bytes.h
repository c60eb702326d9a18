// A look at an input's own bytes, for what libavformat does not tell.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "media/files/input_file.h"

namespace warpenc::media {

// Of a regular file all bytes can be had, and of a pipe only the first. What cannot be had reads as empty, or as 0.
class FileBytes {
 public:
  explicit FileBytes(const InputFile& file) : file_(&file), size_(file.size()) {}
  FileBytes(std::string head, int64_t size) : size_(size), block_(std::move(head)) {}

  [[nodiscard]] int64_t size() const { return size_; }

  // All `count` bytes, or none. Valid until the next call.
  std::string_view text(int64_t offset, size_t count);
  uint64_t big_endian(int64_t offset, size_t count);
  uint64_t little_endian(int64_t offset, size_t count);

 private:
  const InputFile* file_ = nullptr;
  int64_t size_;
  std::string block_;
  int64_t block_start_ = 0;
};

// A box of MP4 and MOV, or an element of Matroska.
struct Element {
  uint32_t id;
  int64_t body;
  int64_t end;  // May lie past that of the file. One that declares no size ends with the file.
};

constexpr uint32_t box_id(const char (&name)[5]) { return name[0] << 24 | name[1] << 16 | name[2] << 8 | name[3]; }

// Nothing where no whole header of one can be read.
std::optional<Element> read_box(FileBytes& bytes, int64_t offset);
std::optional<Element> read_ebml(FileBytes& bytes, int64_t offset);

}  // namespace warpenc::media
