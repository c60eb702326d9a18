#include "encoder/api/encoder.h"

#include <algorithm>
#include <utility>

#include "encoder/api/frame_colour.h"
#include "encoder/api/frame_extras.h"
#include "encoder/api/frame_layout.h"
#include "encoder/api/guard.h"
#include "encoder/api/tensor_layout.h"
#include "encoder/base/text.h"
#include "encoder/config/codec.h"

namespace warpenc::api {
namespace {

warpenc_packet make_packet(const CodedPicture& picture, const Stamps& stamps) {
  warpenc_packet packet{};
  packet.data = picture.bytes.data();
  packet.size = picture.bytes.size();
  packet.pts = stamps.pts;
  packet.dts = stamps.dts;
  packet.duration = stamps.duration;
  packet.tag = stamps.tag;
  packet.sar_width = static_cast<int>(stamps.aspect.num);
  packet.sar_height = static_cast<int>(stamps.aspect.den);
  packet.frame_index = picture.frame;
  packet.type = picture.type;
  packet.keyframe = picture.keyframe;
  packet.disposable = picture.disposable;
  packet.qp = picture.qp;
  std::ranges::copy(picture.squared_error, packet.squared_error);
  packet.reconstruction = picture.reconstruction.empty() ? nullptr : picture.reconstruction.data();
  return packet;
}

// Whether the exception in flight only turns a call down, and leaves the encoder as it was.
bool is_refusal() {
  const warpenc_status status = report_current_exception();
  return status == WARPENC_ERROR_ARGUMENT || status == WARPENC_ERROR_STATE;
}

}  // namespace

Encoder::Encoder(settings::Choices choices, const Config& config, const std::shared_ptr<runtime::ThreadPool>& threads,
                 runtime::DeviceCache& cache, Log log)
    : choices_(std::move(choices)),
      config_(config),
      rate_(config.rate),
      log_(std::move(log)),
      threads_(threads->size()),
      headers_(config.codec->headers(config)),
      timeline_(config.fps, config.timebase, config.codec->reorder_depth(config)),
      clock_(config, config.codec->reorder_depth(config)),
      audit_(config, log_),
      pipeline_(config_, threads, cache, log_) {}

// A failure in mid-stream loses frames, and waiting for one of those would hang. So every later call repeats it.
template <typename Call>
auto Encoder::use_pipeline(const Call& call) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    return call();
  } catch (...) {
    if (!is_refusal()) failure_ = std::current_exception();
    throw;
  }
}

warpenc_stream_info Encoder::info() const {
  const PipelineFacts facts = pipeline_.facts();
  warpenc_stream_info info{};
  info.headers = headers_.data();
  info.headers_size = headers_.size();
  info.profile = config_.profile;
  info.level = config_.codec->levels(config_).front().code;
  info.reorder_depth = config_.codec->reorder_depth(config_);
  info.on_gpu = facts.on_gpu;
  info.device_name = facts.device_name;
  info.threads = threads_;
  info.max_borrowed_frames = facts.max_borrowed_frames;
  info.device_bytes = facts.device_bytes;
  info.pinned_bytes = facts.pinned_bytes;
  info.bitrate = config_.rate.bitrate;
  info.max_bitrate = config_.rate.max_bitrate;
  info.buffer_size = config_.rate.buffer;
  info.codec = config_.codec->id;
  info.colour = public_colour(config_.colour);
  info.depth = config_.depth;
  info.lossless = config_.lossless;
  return info;
}

const std::string& Encoder::pass_text() const {
  if (!pass_text_) throw EncoderError(WARPENC_ERROR_STATE, "the pass is not over: receive packets until WARPENC_END");
  return *pass_text_;
}

std::optional<warpenc_stage_time> Encoder::stage_time(size_t index) const {
  if (!config_.timing) return std::nullopt;
  const std::vector<StageTime> stages = pipeline_.stage_times();
  if (index >= stages.size()) return std::nullopt;
  const StageTime& stage = stages[index];
  return warpenc_stage_time{sizeof(warpenc_stage_time), stage.name, stage.resource, stage.seconds, stage.parallelism};
}

void Encoder::borrow(warpenc_frame& frame) {
  use_pipeline([&] {
    check_open_for_input();
    check_loan_format(frame);
    const int limit = pipeline_.facts().max_borrowed_frames;
    if (std::ssize(loans_) >= limit) {
      throw EncoderError(WARPENC_ERROR_STATE, formatted("all {} frames are borrowed: send or return one", limit));
    }
    lay_out_packed(frame, config_, pipeline_.borrow());
    loans_.push_back(frame.planes[0]);
  });
}

void Encoder::give_back(const warpenc_frame& frame) {
  use_pipeline([&] {
    if (!is_lent(frame)) refuse_argument("the frame is not on loan from this encoder");
    pipeline_.give_back(static_cast<const uint8_t*>(frame.planes[0]));
    std::erase(loans_, frame.planes[0]);
  });
}

// Only a keyframe has the headers that say it. Players take an unknown shape for a square.
void Encoder::follow_aspect(FrameRequest& request) {
  const Rational old = aspect_.value_or(config_.sample_aspect.num > 0 ? config_.sample_aspect : Rational{1, 1});
  if (request.aspect && request.aspect->num * old.den != request.aspect->den * old.num) {
    aspect_ = request.aspect;
    request.keyframe = true;
  }
  request.aspect = aspect_;
}

void Encoder::submit(const InputPicture& picture, FrameRequest request, const Stamps& stamps) {
  follow_aspect(request);
  request.terms = {rate_, clock_.next(stamps.pts, timeline_.duration_of(stamps.duration))};
  pipeline_.send(picture, std::move(request));
  timeline_.add(stamps.pts, stamps.duration, stamps.tag, aspect_.value_or(config_.sample_aspect));
}

warpenc_status Encoder::send(const warpenc_frame& frame) {
  return use_pipeline([&] {
    check_open_for_input();
    InputPicture picture = read_frame(frame, config_);
    check_memory(picture);
    if (is_lent(frame)) {
      check_loan_format(frame);
      if (!is_packed(frame, config_) || frame.width != config_.width || frame.height != config_.height) {
        refuse_argument("the memory, planes or pitches of a borrowed frame were changed");
      }
      picture.loan = static_cast<const uint8_t*>(frame.planes[0]);
    }
    timeline_.check(frame.pts, frame.duration);
    FrameRequest request = read_extras(frame, config_);
    if (!pipeline_.make_room()) return WARPENC_AGAIN;
    std::erase(loans_, frame.planes[0]);
    submit(picture, std::move(request), {.pts = frame.pts, .duration = frame.duration, .tag = frame.tag});
    return WARPENC_OK;
  });
}

warpenc_status Encoder::send(const warpenc_tensor& tensor) {
  return use_pipeline([&] {
    check_open_for_input();
    InputPicture picture = read_tensor(tensor, config_);
    check_memory(picture);
    timeline_.check(tensor.pts, tensor.duration, tensor.frames);
    for (int index = 0; index < tensor.frames; ++index) {
      // A tensor is taken whole, so where the call may not wait, its later frames pass the pipeline's bound.
      if ((index == 0 || !config_.notify) && !pipeline_.make_room()) return WARPENC_AGAIN;
      for (InputPlane& plane : picture.planes) plane.samples += index > 0 ? tensor.frame_stride : 0;
      picture.following = tensor.frames - 1 - index;
      FrameRequest request;
      request.keyframe = index == 0 && tensor.force_keyframe != 0;
      const int64_t pts = tensor.pts + index * timeline_.duration_of(tensor.duration);
      submit(picture, std::move(request), {.pts = pts, .duration = tensor.duration});
    }
    if (picture.on_gpu && tensor.wait != 0) pipeline_.finish_reading();
    return WARPENC_OK;
  });
}

void Encoder::reconfigure(const settings::Choices& changes) {
  use_pipeline([&] { check_open_for_input(); });
  rate_ = choices_.change_rate(changes);
}

void Encoder::flush() {
  use_pipeline([&] {
    if (!std::exchange(flushed_, true)) pipeline_.flush();
  });
}

warpenc_status Encoder::receive(warpenc_packet& packet) {
  return use_pipeline([&] {
    if (timeline_.outstanding() == 0 && flushed_) {
      if (!pass_text_) pass_text_ = pipeline_.finish();
      if (!config_.rewritable) audit_.finish();
      return WARPENC_END;
    }
    std::optional<CodedPicture> picture = pipeline_.receive();
    if (!picture) return WARPENC_AGAIN;
    picture_ = std::move(*picture);
    if (picture_.underflows && !std::exchange(underflowed_, true)) {
      log_(WARPENC_LOG_WARNING,
           formatted("frame {} breaks the buffer even with nothing in it but headers and skips, at {} "
                     "bits: raise vbv-maxrate or vbv-bufsize",
                     picture_.frame, 8 * picture_.bytes.size()));
    }
    packet = make_packet(picture_, timeline_.take(picture_.frame));
    if (config_.rewritable) return WARPENC_OK;
    audit_.add(packet);
    // A recovery point may not change the headers.
    if (packet.keyframe != 0 && packet.type == WARPENC_PICTURE_I) audit_.correct_keyframe(picture_.bytes);
    return WARPENC_OK;
  });
}

void Encoder::check_open_for_input() const {
  if (flushed_) throw EncoderError(WARPENC_ERROR_STATE, "the encoder was flushed, and takes no more frames");
}

// A kernel that faulted would ruin the whole CUDA context, for the caller too. A copy that did would end the process.
void Encoder::check_memory(const InputPicture& picture) const {
  if (picture.on_gpu && !pipeline_.facts().on_gpu)
    refuse_argument("the frame is in GPU memory, but the encoder runs on the CPU");
  for (int plane = 0; plane < 3; ++plane) {
    if (pipeline_.may_read(picture.planes[plane].samples, picture.on_gpu)) continue;
    refuse_argument(formatted("the frame's plane {} is {} GPU memory: use WARPENC_MEMORY_{}", plane,
                              picture.on_gpu ? "not in" : "in", picture.on_gpu ? "HOST" : "CUDA"));
  }
}

bool Encoder::is_lent(const warpenc_frame& frame) const {
  return std::ranges::find(loans_, frame.planes[0]) != loans_.end();
}

}  // namespace warpenc::api
