// One encoder as a caller sees it: checks each call and its order, and turns coded pictures into packets.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "cuda/runtime/thread_pool.h"
#include "encoder/api/audit.h"
#include "encoder/api/timeline.h"
#include "encoder/config/config.h"
#include "encoder/pipeline/pipeline.h"
#include "encoder/rate/frame_clock.h"
#include "encoder/settings/choices.h"
#include "warpenc/warpenc.h"

namespace warpenc::api {

class Encoder {
 public:
  // `config` is what `choices` resolve to.
  Encoder(settings::Choices choices, const Config& config, const std::shared_ptr<runtime::ThreadPool>& threads,
          runtime::DeviceCache& cache, Log log);

  [[nodiscard]] warpenc_stream_info info() const;
  [[nodiscard]] std::optional<warpenc_stage_time> stage_time(size_t index) const;
  [[nodiscard]] const std::string& pass_text() const;
  [[nodiscard]] Audit new_audit() const { return {config_, log_}; }

  void borrow(warpenc_frame& frame);
  void give_back(const warpenc_frame& frame);
  // Both give WARPENC_AGAIN where they would have to wait and may not.
  warpenc_status send(const warpenc_frame& frame);
  warpenc_status send(const warpenc_tensor& tensor);
  void reconfigure(const settings::Choices& changes);
  void flush();

  // Fills `packet` only when it returns WARPENC_OK.
  warpenc_status receive(warpenc_packet& packet);

 private:
  template <typename Call>
  auto use_pipeline(const Call& call);
  void check_open_for_input() const;
  void check_memory(const InputPicture& picture) const;
  void follow_aspect(FrameRequest& request);
  void submit(const InputPicture& picture, FrameRequest request, const Stamps& stamps);
  [[nodiscard]] bool is_lent(const warpenc_frame& frame) const;

  settings::Choices choices_;
  Config config_;
  Rate rate_;                       // For the next frame.
  std::optional<Rational> aspect_;  // Once a frame has changed it.
  Log log_;
  int threads_;
  std::vector<uint8_t> headers_;
  Timeline timeline_;
  rate::FrameClock clock_;
  Audit audit_;  // Unless the caller keeps one.
  Pipeline pipeline_;
  std::vector<const void*> loans_;
  CodedPicture picture_;                  // What the last packet points into.
  std::optional<std::string> pass_text_;  // Once the stream has ended.
  bool flushed_ = false;
  bool underflowed_ = false;
  std::exception_ptr failure_;
};

}  // namespace warpenc::api
