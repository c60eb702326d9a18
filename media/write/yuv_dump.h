// Writes the reconstruction in display order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "media/files/output_file.h"
#include "warpenc/warpenc.h"

namespace warpenc::media {

class YuvDump {
 public:
  YuvDump(OutputFile& file, size_t frame_bytes) : file_(file), frame_bytes_(frame_bytes) {}

  // Early frames wait in memory rather than being written at their offset, so that the file can be a pipe.
  void write(const warpenc_packet& packet) {
    waiting_[packet.frame_index].assign(packet.reconstruction, packet.reconstruction + frame_bytes_);
    while (const auto frame = waiting_.extract(next_index_)) {
      file_.write(frame.mapped().data(), frame_bytes_);
      ++next_index_;
    }
  }

 private:
  OutputFile& file_;
  size_t frame_bytes_;
  int64_t next_index_ = 0;
  std::map<int64_t, std::vector<uint8_t>> waiting_;
};

}  // namespace warpenc::media
