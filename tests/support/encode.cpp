#include "tests/support/encode.h"

#include <algorithm>
#include <utility>

namespace warpenc::test {

Options with(const Options& base, Options changes) {
  changes.insert(base.begin(), base.end());
  return changes;
}

Settings make_settings(const Clip& clip, const Options& options) {
  Settings settings;
  settings.set("width", clip.width).set("height", clip.height).set("device", "cpu");
  for (const auto& [key, value] : options) key == kPassText ? settings.set_pass_text(value) : settings.set(key, value);
  return settings;
}

Packet::Packet(const warpenc_packet& packet) : warpenc_packet(packet), bytes(packet.data, packet.data + packet.size) {
  data = nullptr;
  reconstruction = nullptr;
}

size_t Stream::size() const {
  size_t sum = 0;
  for (const Packet& packet : packets) sum += packet.size;
  return sum;
}

std::vector<int64_t> keyframes(const Stream& stream) {
  std::vector<int64_t> frames;
  for (const Packet& packet : stream.packets) {
    if (packet.keyframe != 0) frames.push_back(packet.frame_index);
  }
  return frames;
}

Recorder::Recorder(const Clip& clip, const Options& options) : clip_(clip), encoder_(logging_settings(options)) {
  stream_.info = encoder_.info();
  stream_.headers.assign(stream_.info.headers, stream_.info.headers + stream_.info.headers_size);
  stream_.info.headers = nullptr;
  stream_.info.device_name = nullptr;
}

Settings Recorder::logging_settings(const Options& options) {
  Settings settings = make_settings(clip_, with({{"recon", "on"}}, options));
  settings.set_log([this](warpenc_log_level level, const char* message) {
    if (level == WARPENC_LOG_WARNING) stream_.warnings.emplace_back(message);
  });
  return settings;
}

void Recorder::send(const warpenc_frame& frame) {
  encoder_.send(frame);
  drain();
}

Stream Recorder::finish() {
  encoder_.flush();
  drain();
  stream_.pass_text = encoder_.pass_text();
  for (auto& [index, picture] : reconstructions_) stream_.reconstructions.push_back(std::move(picture));
  return std::move(stream_);
}

void Recorder::drain() {
  while (const auto packet = encoder_.receive()) {
    stream_.packets.emplace_back(*packet);
    if (packet->reconstruction == nullptr) continue;
    Picture picture(clip_.width, clip_.height, stream_.info.depth);
    std::copy_n(packet->reconstruction, picture.samples.size(), picture.samples.begin());
    reconstructions_.emplace(packet->frame_index, std::move(picture));
  }
}

Stream encode(const Clip& clip, const Options& options) {
  Recorder recorder(clip, options);
  for (int index = 0; index < clip.frames; ++index) recorder.send(clip.picture(index).frame(index));
  return recorder.finish();
}

Stream encode_pictures(const std::vector<Picture>& pictures, const Options& options) {
  const int frames = static_cast<int>(pictures.size());
  Recorder recorder({Content::kFlat, pictures.at(0).width, pictures.at(0).height, frames}, options);
  for (int index = 0; index < frames; ++index) recorder.send(pictures[index].frame(index));
  return recorder.finish();
}

testing::AssertionResult same_bytes(const Stream& actual, const Stream& expected) {
  if (actual.packets.size() != expected.packets.size()) {
    return testing::AssertionFailure() << actual.packets.size() << " packets instead of " << expected.packets.size();
  }
  for (size_t i = 0; i < actual.packets.size(); ++i) {
    const Packet& got = actual.packets[i];
    const Packet& wanted = expected.packets[i];
    if (got.bytes == wanted.bytes) continue;
    auto failure = testing::AssertionFailure();
    failure << "packet " << i << " (frame " << got.frame_index << ") differs from byte "
            << std::ranges::mismatch(got.bytes, wanted.bytes).in1 - got.bytes.begin();
    if (const size_t frame = got.frame_index;
        frame < actual.reconstructions.size() && frame < expected.reconstructions.size()) {
      failure << ". " << same_picture(actual.reconstructions[frame], expected.reconstructions[frame]).message();
    }
    return failure;
  }
  return testing::AssertionSuccess();
}

}  // namespace warpenc::test
