#include "encoder/codecs/table.h"

#include <array>

#include "encoder/h264/codec.h"
#include "encoder/mpeg4/codec.h"

namespace warpenc {

std::span<const Codec* const> codecs() {
  static constexpr std::array kCodecs{&h264::kCodec, &mpeg4::kCodec};
  return kCodecs;
}

}  // namespace warpenc
