#include "python/stream.h"

#include <algorithm>
#include <utility>

#include "media/base/hdr_metadata.h"

namespace warpenc::python {

Settings settings_of(const Values& values) {
  Settings settings;
  for (const auto& [key, value] : values) settings.set(key, value);
  return settings;
}

Opening::Opening(Values values, std::array<int, 2> fps, std::array<int, 2> timebase, std::vector<media::SideData> hdr)
    : settings(std::move(values)) {
  format.width = std::stoi(settings.at("width"));
  format.height = std::stoi(settings.at("height"));
  format.fps = {fps[0], fps[1]};
  format.timebase = {timebase[0], timebase[1]};
  format.side_data = std::move(hdr);
  media::take_chosen_hdr(settings, format);
}

void Stream::open(const Opening& opening) {
  Settings settings = settings_of(opening.settings);
  settings.set_rewritable(rewritable_).set_log([this](warpenc_log_level level, const char* message) {
    if (level == WARPENC_LOG_WARNING) notice(message);
  });
  media::describe_hdr(opening.format, settings);
  encoder_ = std::make_unique<Encoder>(settings);
  format_ = opening.format;
  format_.depth = encoder_->info().depth;
  parts_in_tick_ = __int128{format_.fps.num} * format_.timebase.num;
  parts_in_frame_ = std::max(__int128{format_.fps.den} * format_.timebase.den, parts_in_tick_);
  on_gpu_ = encoder_->info().on_gpu != 0;
  has_opened_ = true;
}

int Stream::step() const {
  constexpr int kOnGpu = 64;  // A short clip goes in one.
  constexpr int kOnCpu = 2;
  return on_gpu_ ? kOnGpu : kOnCpu;
}

int Stream::send(const Opening& opening, const Frames& frames, int first, int end, const Timing& timing) {
  const std::lock_guard lock(mutex_);
  check_not_interrupted();
  if (!encoder_) open(opening);
  const auto nearest_tick = [this](__int128 time) {
    const __int128 raised = 2 * time + parts_in_tick_;
    return static_cast<int64_t>(raised / (2 * parts_in_tick_) - (raised % (2 * parts_in_tick_) < 0));
  };
  const __int128 time = timing.pts ? *timing.pts * parts_in_tick_ : next_time_;
  const __int128 length = timing.duration ? *timing.duration * parts_in_tick_ : parts_in_frame_;
  // Where a frame is no whole number of ticks, each time is rounded alone.
  const int count = length % parts_in_tick_ == 0 ? std::min(step(), end - first) : 1;
  const int64_t pts = nearest_tick(time);
  frames.send(*encoder_, first, count, {pts, nearest_tick(time + length) - pts, timing.keyframe});
  next_time_ = time + count * length;
  if (!timing.sei.empty()) sei_[sent_] = timing.sei;
  sent_ += count;
  receive(INT_MAX);
  return first + count;
}

bool Stream::drain() {
  const std::lock_guard lock(mutex_);
  check_not_interrupted();
  if (!encoder_) return false;
  encoder_->flush();
  return receive(step()) == step();
}

int Stream::receive(int most) {
  int count = 0;
  for (std::optional<warpenc_packet> packet; count < most && (packet = encoder_->receive()); ++count) pass_on(*packet);
  return count;
}

// The library's tensors have no place for SEI, so it is put before the picture's first slice here.
void Stream::pass_on(warpenc_packet packet) {
  const auto sei = sei_.extract(packet.frame_index);
  if (!sei) return take(packet);
  constexpr std::string_view kStartCode{"\0\0\1", 3};
  const auto is_slice = [](char header) { return (header & 0x1F) == 1 || (header & 0x1F) == 5; };
  std::string bytes(packet.data, packet.data + packet.size);
  size_t place = bytes.find(kStartCode);
  while (!is_slice(bytes.at(place + kStartCode.size()))) place = bytes.find(kStartCode, place + 1);
  bytes.insert(place - (place > 0 && bytes[place - 1] == 0), sei.mapped());
  packet.data = reinterpret_cast<const uint8_t*>(bytes.data());
  packet.size = bytes.size();
  take(packet);
}

void Stream::close() {
  interrupt();
  // In a forked child the encoder's threads are gone, and closing it would wait for them for ever.
  if (getpid() != process_) return static_cast<void>(encoder_.release());  // NOLINT(bugprone-unused-return-value)
  const std::lock_guard lock(mutex_);
  encoder_.reset();
  release();
}

void Stream::notice(const std::string& message) {
  warnings_.push_back(message);
  has_warnings_ = true;
}

std::vector<std::string> Stream::take_warnings() {
  const std::lock_guard lock(mutex_);
  has_warnings_ = false;
  return std::exchange(warnings_, {});
}

void Stream::check_not_interrupted() const {
  if (interrupted_) refuse_as_closed();
}

void Stream::refuse_as_closed() { throw Error(WARPENC_ERROR_STATE, "the encoder is closed"); }

void PacketStream::take(const warpenc_packet& packet) {
  const uint8_t* picture = packet.reconstruction;
  const size_t picture_bytes = picture != nullptr ? format_.picture_bytes() : 0;
  packets_.push_back({packet, {packet.data, packet.data + packet.size}, {picture, picture + picture_bytes}});
}

std::vector<PacketStream::Packet> PacketStream::take_packets() {
  const std::lock_guard lock(mutex_);
  return std::exchange(packets_, {});
}

}  // namespace warpenc::python
