// What libav makes of an output file.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "media/base/libav.h"

namespace warpenc::cli_test {

struct Picture {
  std::string samples;  // Packed I420.
  double time;          // In seconds. Meaningless for Annex B.
  char type;            // I, P or B.
};

struct PlayedSound {
  double end = 0;      // In seconds.
  double loudest = 0;  // The time of the click.
};

// Decodes all of a file, and throws at any error.
class Playback {
 public:
  explicit Playback(const std::string& path);

  [[nodiscard]] const AVFormatContext& file() const { return *file_; }
  [[nodiscard]] const AVStream& stream() const { return *file_->streams[0]; }

  // What the H.264 stream itself says, whatever the container does.
  [[nodiscard]] const AVCodecContext& video() const { return *decoders_[0]; }

  [[nodiscard]] int sample(size_t picture, int plane, int x, int y) const;
  [[nodiscard]] std::string types() const;

  // Whether the pictures are the numbered frames from 0 to count - 1.
  [[nodiscard]] testing::AssertionResult shows_frames(int count) const;

  std::vector<Picture> pictures;
  std::vector<PlayedSound> sounds;

 private:
  void decode(int index, const AVPacket* packet);

  media::AvPtr<AVFormatContext> file_;
  std::vector<media::AvPtr<AVCodecContext>> decoders_;
  std::vector<float> peaks_;
};

}  // namespace warpenc::cli_test
