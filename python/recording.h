// A stream, and its sound, on the way into a file.
#pragma once

#include <deque>
#include <exception>
#include <filesystem>

#include "common/atomic_file.h"
#include "media/write/clip_writer.h"
#include "python/stream.h"

namespace warpenc::python {

// After a failure that would leave the file lacking something, it closes itself.
class Recording final : public Stream {
 public:
  // The path is absolute, and no link. Without one, the file is a draft in memory.
  Recording(media::ClipPlan plan, const std::optional<std::filesystem::path>& path);
  ~Recording() override { close(); }

  // Makes the file now, and not with the first packet.
  void create();
  bool makes_folders = false;

  // Nothing is written before the first sound, if the plan has any.
  void add_sound(Sound sound);
  // Writes some of it. False once none is left, or none can be written yet.
  bool write_sound();

  // Ends the input, and writes some of the rest. False once the file is whole, and has its name.
  bool finish();

  void give_up(std::exception_ptr failure);
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  void rethrow_failure() const;

  // Of a draft: the bytes since the last call, up to a few megabytes. Their memory is freed.
  std::string take_bytes();
  // Its first bytes, which finish() may have changed since they were taken.
  std::string head();
  // Reads the whole draft into `bytes`, and closes.
  void keep_bytes();
  std::string bytes;

  [[nodiscard]] int descriptor() const { return file_ ? file_->descriptor() : draft_; }

 private:
  void take(const warpenc_packet& packet) override;
  void release() override;
  auto or_give_up(const auto& call);
  void start();
  [[nodiscard]] std::string read(off_t offset, size_t most) const;

  media::ClipPlan plan_;
  std::optional<std::string> path_;
  std::optional<AtomicFile> file_;
  int draft_ = -1;
  off_t taken_ = 0;
  std::optional<Audit> audit_;
  std::optional<media::ClipWriter> writer_;

  // Both wait here until the container can be opened.
  std::vector<std::pair<warpenc_packet, std::vector<uint8_t>>> packets_;
  std::deque<Sound> sounds_;
  size_t written_samples_ = 0;  // Of the first of those.
  int channels_ = 0;

  std::exception_ptr failure_;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace warpenc::python
