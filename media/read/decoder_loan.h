// Keeps NVDEC's decoders from one file for the next. The driver makes and ends them one at a time, at about a dozen a
// second, which is far fewer than the files that a GPU can decode.
//
// libavcodec remembers some of a stream beyond a flush, and a file's frames must not depend on the file before. So a
// decoder goes only to a stream with the very same parameters, and only from one that showed nothing unusual.
#pragma once

#include <list>
#include <string>

#include "media/base/libav.h"

namespace warpenc::media {

struct SpareDecoder {
  std::string kind;
  AvPtr<AVCodecContext> context;
};

class DecoderLoan {
 public:
  DecoderLoan(const AVStream& stream, const AVBufferRef* gpu);
  ~DecoderLoan();
  DecoderLoan(const DecoderLoan&) = delete;
  DecoderLoan& operator=(const DecoderLoan&) = delete;

  // An open decoder for the stream, or null. It may hold other parameter sets, so send it the stream's again.
  [[nodiscard]] AvPtr<AVCodecContext> take() const;

  // Each frame, as it leaves the decoder.
  void watch(const AVFrame& frame);

  [[nodiscard]] bool is_worth_keeping(const AVCodecContext& decoder) const {
    return surfaces_ && is_plain_ && decoder.has_b_frames == delay_;
  }
  // It must hold no frames.
  void give_back(AvPtr<AVCodecContext> decoder);

 private:
  std::list<SpareDecoder> place_;  // Made ahead, so that giving back cannot fail.
  int delay_;
  AvPtr<AVBufferRef> surfaces_;  // Of the first frame. Others mean that the stream has changed.
  bool is_plain_ = true;
};

void close_spare_decoders();

}  // namespace warpenc::media
