#include <cstring>
#include <iostream>
#include <mutex>
#include <set>

#include "tests/benchmark/measure/contender.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::bench {
namespace {

// Hundreds of encoders may have the same thing to say.
void log_once(warpenc_log_level level, const char* message) {
  static std::mutex mutex;
  static std::set<std::string> said;
  const std::scoped_lock lock(mutex);
  if (level <= WARPENC_LOG_WARNING && said.insert(message).second) std::cerr << "warpenc: " << message << '\n';
}

Settings make_settings(const Clip& clip, const Options& options) {
  Settings settings;
  settings.set_log(log_once);
  settings.set("width", clip.width).set("height", clip.height).set("output-depth", clip.depth);
  settings.set("fps", std::to_string(clip.fps_num) + "/" + std::to_string(clip.fps_den));
  for (const auto& [key, value] : options) settings.set(key, value);
  return settings;
}

class WarpencContender final : public Contender {
 public:
  WarpencContender(const Clip& clip, const Settings& settings) : clip_(clip), encoder_(settings) {}

  void send(int frame, const PacketSink& sink) override {
    warpenc_frame input = clip_.borrowed ? copy_to_loan(frame) : point_at(frame);
    input.pts = frame;
    encoder_.send(input);
    receive(sink);
  }

  void finish(const PacketSink& sink) override {
    encoder_.flush();
    receive(sink);
  }

  [[nodiscard]] Facts facts() const override {
    const warpenc_stream_info info = encoder_.info();
    Facts facts{warpenc_version(), info.device_name, info.on_gpu != 0, info.device_bytes, info.pinned_bytes, {}};
    for (const warpenc_stage_time& stage : encoder_.stage_times()) {
      facts.stage_seconds[std::string(stage.resource) + ": " + stage.name] += stage.seconds;
    }
    return facts;
  }

 private:
  [[nodiscard]] warpenc_frame point_at(int frame) const {
    auto input = sized<warpenc_frame>();
    input.format = clip_.depth == 8 ? WARPENC_FORMAT_I420 : WARPENC_FORMAT_I010;
    input.memory = clip_.on_gpu ? WARPENC_MEMORY_CUDA : WARPENC_MEMORY_HOST;
    input.width = clip_.width;
    input.height = clip_.height;
    for (int component = 0; component < 3; ++component) {
      const Plane plane = clip_.plane(frame, component);
      input.planes[component] = const_cast<uint8_t*>(plane.data);
      input.pitches[component] = plane.pitch;
    }
    return input;
  }

  warpenc_frame copy_to_loan(int frame) {
    const warpenc_frame loan = encoder_.borrow();
    std::memcpy(loan.planes[0], clip_.plane(frame, 0).data, clip_.frame_bytes());
    return loan;
  }

  void receive(const PacketSink& sink) {
    while (const auto packet = encoder_.receive()) {
      sink({.data = {packet->data, packet->size},
            .frame = static_cast<int>(packet->frame_index),
            .type = "IPB"[packet->type],
            .reconstruction = packet->reconstruction});
    }
  }

  const Clip& clip_;
  Encoder encoder_;
};

}  // namespace

std::unique_ptr<Contender> open_warpenc(const Clip& clip, const Options& options) {
  return std::make_unique<WarpencContender>(clip, make_settings(clip, options));
}

void release_kept_memory() { Context::trim_default(); }

}  // namespace warpenc::bench
