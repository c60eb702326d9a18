#include <cstdint>  // x264.h needs it first.
#include <stdexcept>

// clang-format off
#include <x264.h>
// clang-format on

#include "tests/benchmark/measure/contender.h"

namespace warpenc::bench {
namespace {

x264_param_t make_parameters(const Clip& clip, const Options& options) {
  const auto option = [&](const char* key) { return options.contains(key) ? options.at(key).c_str() : nullptr; };
  x264_param_t parameters;
  if (x264_param_default_preset(&parameters, option("preset"), option("tune")) < 0) {
    throw std::runtime_error("x264 has no such preset or tune");
  }
  parameters.i_width = clip.width;
  parameters.i_height = clip.height;
  parameters.i_bitdepth = clip.depth;
  parameters.i_fps_num = clip.fps_num;
  parameters.i_fps_den = clip.fps_den;
  parameters.b_vfr_input = 0;
  parameters.i_log_level = X264_LOG_ERROR;
  for (const auto& [key, value] : options) {
    if (key != "preset" && key != "tune" && x264_param_parse(&parameters, key.c_str(), value.c_str()) < 0) {
      throw std::runtime_error("x264 refuses the value of " + key);
    }
  }
  return parameters;
}

class X264Contender final : public Contender {
 public:
  X264Contender(const Clip& clip, x264_param_t parameters)
      : clip_(clip), encoder_(x264_encoder_open(&parameters), x264_encoder_close) {
    if (!encoder_) throw std::runtime_error("x264 did not open");
  }

  void send(int frame, const PacketSink& sink) override {
    x264_picture_t picture;
    x264_picture_init(&picture);
    picture.i_pts = frame;
    picture.img.i_csp = clip_.depth == 8 ? X264_CSP_I420 : X264_CSP_I420 | X264_CSP_HIGH_DEPTH;
    picture.img.i_plane = 3;
    for (int component = 0; component < 3; ++component) {
      const Plane plane = clip_.plane(frame, component);
      picture.img.plane[component] = const_cast<uint8_t*>(plane.data);
      picture.img.i_stride[component] = static_cast<int>(plane.pitch);
    }
    encode(&picture, sink);
  }

  void finish(const PacketSink& sink) override {
    while (x264_encoder_delayed_frames(encoder_.get()) > 0) encode(nullptr, sink);
  }

  [[nodiscard]] Facts facts() const override {
    Facts facts;
    facts.version = X264_POINTVER;
    return facts;
  }

 private:
  void encode(x264_picture_t* input, const PacketSink& sink) {
    x264_nal_t* units = nullptr;
    int count = 0;
    x264_picture_t output;
    if (x264_encoder_encode(encoder_.get(), &units, &count, input, &output) < 0) {
      throw std::runtime_error("x264 failed");
    }
    bytes_.clear();
    for (const x264_nal_t& unit : std::span(units, count)) {
      // x264 lists its settings in an SEI message. On a short clip those 700 bytes would flatter its rival.
      if (unit.i_type != NAL_SEI) bytes_.insert(bytes_.end(), unit.p_payload, unit.p_payload + unit.i_payload);
    }
    if (bytes_.empty()) return;
    const char type = IS_X264_TYPE_I(output.i_type) ? 'I' : IS_X264_TYPE_B(output.i_type) ? 'B' : 'P';
    sink({.data = bytes_, .frame = static_cast<int>(output.i_pts), .type = type});
  }

  const Clip& clip_;
  std::unique_ptr<x264_t, void (*)(x264_t*)> encoder_;
  std::vector<uint8_t> bytes_;
};

}  // namespace

std::unique_ptr<Contender> open_x264(const Clip& clip, const Options& options) {
  return std::make_unique<X264Contender>(clip, make_parameters(clip, options));
}

}  // namespace warpenc::bench
