// Xvid with its widest search and rate-distortion choices, half samples and up to two B-frames.
#include <xvid.h>

#include "tests/benchmark/measure/contender.h"
#include "tests/xvid/decoder.h"

namespace warpenc::bench {
namespace {

constexpr int kTools = XVID_VOP_HALFPEL | XVID_VOP_INTER4V | XVID_VOP_TRELLISQUANT | XVID_VOP_HQACPRED |
                       XVID_VOP_MODEDECISION_RD | XVID_VOP_RD_BVOP;
constexpr int kSearch = XVID_ME_ADVANCEDDIAMOND16 | XVID_ME_HALFPELREFINE16 | XVID_ME_EXTSEARCH16 |
                        XVID_ME_ADVANCEDDIAMOND8 | XVID_ME_HALFPELREFINE8 | XVID_ME_EXTSEARCH8 | XVID_ME_CHROMA_PVOP |
                        XVID_ME_CHROMA_BVOP | XVID_ME_HALFPELREFINE16_RD | XVID_ME_HALFPELREFINE8_RD |
                        XVID_ME_EXTSEARCH_RD | XVID_ME_CHECKPREDICTION_RD;

void* create(const Clip& clip, int threads) {
  xvid::start();
  xvid_enc_create_t request{};
  request.version = XVID_VERSION;
  request.width = clip.width;
  request.height = clip.height;
  request.fincr = clip.fps_den;
  request.fbase = clip.fps_num;
  request.num_threads = threads;
  request.max_key_interval = 250;
  request.max_bframes = 2;
  request.bquant_ratio = 150;
  request.bquant_offset = 100;
  for (int& lowest : request.min_quant) lowest = 1;
  xvid::checked(xvid_encore(nullptr, XVID_ENC_CREATE, &request, nullptr));
  return request.handle;
}

class XvidContender final : public Contender {
 public:
  XvidContender(const Clip& clip, const Options& options)
      : clip_(clip),
        quantiser_(std::stoi(options.at("qp"))),
        room_(4 * clip.frame_bytes() + 4096),
        handle_(create(clip, std::stoi(options.at("threads"))),
                [](void* handle) { xvid_encore(handle, XVID_ENC_DESTROY, nullptr, nullptr); }) {}

  void send(int frame, const PacketSink& sink) override {
    xvid_image_t input{XVID_CSP_PLANAR, {}, {}};
    for (int component = 0; component < 3; ++component) {
      const Plane plane = clip_.plane(frame, component);
      input.plane[component] = const_cast<uint8_t*>(plane.data);
      input.stride[component] = static_cast<int>(plane.pitch);
    }
    xvid::checked(encode(input, sink));
  }

  void finish(const PacketSink& sink) override {
    for (int status = 0; status != XVID_ERR_END; status = encode({XVID_CSP_NULL, {}, {}}, sink)) xvid::checked(status);
    pass_on_group(sink);
  }

  [[nodiscard]] Facts facts() const override {
    xvid_gbl_info_t info{};
    info.version = XVID_VERSION;
    xvid::checked(xvid_global(nullptr, XVID_GBL_INFO, &info, nullptr));
    Facts facts;
    facts.version = info.build;
    return facts;
  }

 private:
  int encode(const xvid_image_t& input, const PacketSink& sink) {
    xvid_enc_frame_t frame{};
    frame.version = XVID_VERSION;
    frame.vop_flags = kTools;
    frame.motion = kSearch;
    frame.input = input;
    frame.quant = quantiser_;
    frame.bitstream = room_.data();
    frame.length = static_cast<int>(room_.size());
    xvid_enc_stats_t stats{};
    stats.version = XVID_VERSION;
    const int size = xvid_encore(handle_.get(), XVID_ENC_ENCODE, &frame, &stats);
    if (size <= 0) return size;
    if (stats.type != XVID_TYPE_BVOP) {
      pass_on_group(sink);
      anchor_type_ = stats.type == XVID_TYPE_IVOP ? 'I' : 'P';
    }
    group_.emplace_back(room_.begin(), room_.begin() + size);
    return size;
  }

  // Xvid does not say which frame a packet holds. An anchor is shown after the B-frames that follow it.
  void pass_on_group(const PacketSink& sink) {
    const int count = static_cast<int>(group_.size());
    for (int i = 0; i < count; ++i) {
      sink({.data = group_[i], .frame = shown_ + (i == 0 ? count : i) - 1, .type = i == 0 ? anchor_type_ : 'B'});
    }
    shown_ += count;
    group_.clear();
  }

  const Clip& clip_;
  int quantiser_;
  std::vector<uint8_t> room_;
  std::unique_ptr<void, void (*)(void*)> handle_;
  std::vector<std::vector<uint8_t>> group_;
  char anchor_type_ = 'I';
  int shown_ = 0;
};

}  // namespace

std::unique_ptr<Contender> open_xvid(const Clip& clip, const Options& options) {
  return std::make_unique<XvidContender>(clip, options);
}

}  // namespace warpenc::bench
