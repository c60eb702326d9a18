// What the input says about its video, in the form that the encoder is given it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "media/base/libav.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::media {

// libav's numbers for primaries, transfer and matrix are those of H.273, as are H.264's.
struct ColourTags {
  AVColorPrimaries primaries = AVCOL_PRI_UNSPECIFIED;
  AVColorTransferCharacteristic transfer = AVCOL_TRC_UNSPECIFIED;
  AVColorSpace matrix = AVCOL_SPC_UNSPECIFIED;
  AVColorRange range = AVCOL_RANGE_UNSPECIFIED;
  AVChromaLocation chroma_location = AVCHROMA_LOC_UNSPECIFIED;
};

inline bool is_hdr(int transfer) { return transfer == AVCOL_TRC_SMPTE2084 || transfer == AVCOL_TRC_ARIB_STD_B67; }

struct SideData {
  AVPacketSideDataType type;
  std::vector<uint8_t> bytes;
};

struct FrameTime {
  int64_t pts = 0;
  int64_t duration = 0;
};

struct VideoFormat {
  int width = 0;  // Even, as is the height.
  int height = 0;
  int depth = 8;  // Of the stream that is made of it.
  AVRational fps{25, 1};
  AVRational timebase{1, 25};
  AVRational sample_aspect{0, 1};     // 0:1 where unknown.
  ColourTags colour;                  // Of the frames. The encoder tells that of the stream.
  std::vector<SideData> side_data;    // For the container: rotation and the like.
  bool is_sideways = false;           // Its side data turns it by a quarter.
  std::optional<Size> untagged_size;  // Of an input that names no matrix, which players then infer from its size.
  int pictures_per_frame = 1;         // 2 where each field of the input becomes a picture.
  std::string timecode;               // Of the first picture, or empty.
  bool timecodes_in_stream = false;
  bool decoded_on_gpu = false;
  int64_t estimated_frames = 0;  // 0 where unknown.

  // Of a packet's reconstruction.
  [[nodiscard]] size_t picture_bytes() const { return size_t{3} * width * height / (depth > 8 ? 1 : 2); }
};

// The nearest ratio that H.264's two 16-bit fields hold, or 0:1 for one that makes no sense.
AVRational storable_aspect(AVRational aspect);

// The matrix that players take untagged video of this size to have.
AVColorSpace usual_matrix(Size size);

// Sets the keys that describe the input.
void describe_input(const VideoFormat& format, Settings& settings);

}  // namespace warpenc::media
