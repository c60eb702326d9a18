// Encodes through the public API, and keeps all that comes out.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tests/support/clip.h"
#include "tests/support/picture.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::test {

using Options = std::map<std::string, std::string>;

// Not a setting: its value goes to warpenc_settings_set_pass_text.
inline constexpr const char* kPassText = "pass text";

// `base`, with the keys of `changes` added or replaced.
Options with(const Options& base, Options changes);

// For a clip of this size. The device is the CPU unless the options name one.
Settings make_settings(const Clip& clip, const Options& options = {});

// The fields of the API's packet, with a copy of the data in place of its pointers.
struct Packet : warpenc_packet {
  explicit Packet(const warpenc_packet& packet);
  std::vector<uint8_t> bytes;
};

struct Stream {
  [[nodiscard]] size_t size() const;

  warpenc_stream_info info{};  // Without its pointers.
  std::vector<uint8_t> headers;
  std::vector<Packet> packets;           // In decoding order.
  std::vector<Picture> reconstructions;  // In display order.
  std::vector<std::string> warnings;
  std::string pass_text;
};

// Their indices, in decoding order.
std::vector<int64_t> keyframes(const Stream& stream);

// For tests that make their own frames. "recon" is on unless the options say otherwise.
class Recorder {
 public:
  Recorder(const Clip& clip, const Options& options);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  Encoder& encoder() { return encoder_; }
  [[nodiscard]] const Stream& stream() const { return stream_; }

  // Sends a frame, and takes the packets that are ready.
  void send(const warpenc_frame& frame);
  Stream finish();

 private:
  Settings logging_settings(const Options& options);
  void drain();

  Clip clip_;
  Stream stream_;
  Encoder encoder_;
  std::map<int64_t, Picture> reconstructions_;
};

// Each frame's PTS is its index.
Stream encode(const Clip& clip, const Options& options = {});
Stream encode_pictures(const std::vector<Picture>& pictures, const Options& options);

// A failure names the first packet and byte that differ, and the macroblock if both streams have reconstructions.
testing::AssertionResult same_bytes(const Stream& actual, const Stream& expected);

}  // namespace warpenc::test
