#include "media/convert/sei_messages.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>

extern "C" {
#include <libavutil/stereo3d.h>
}

namespace warpenc::media {
namespace {

constexpr int kRegisteredData = 4;
constexpr int kUnregisteredData = 5;
constexpr int kFramePacking = 45;
// The library's limits, with room for the other kinds.
constexpr size_t kMostUserMessages = 200;
constexpr size_t kMostMessageBytes = 1 << 20;

// Behind the T.35 codes of the USA and of ATSC.
SeiMessage atsc_message(std::initializer_list<uint8_t> bytes) {
  SeiMessage message{kRegisteredData, {0xB5, 0x00, 0x31}};
  std::ranges::copy(bytes, std::back_inserter(message.payload));
  return message;
}

// ATSC A/53 part 4, 6.2.3. One message holds at most 31 triplets.
std::vector<SeiMessage> caption_messages(std::span<const uint8_t> triplets) {
  constexpr uint8_t kProcessData = 0x40;
  std::vector<SeiMessage> messages;
  while (const size_t count = std::min<size_t>(triplets.size() / 3, 31)) {
    auto& payload =
        messages.emplace_back(atsc_message({'G', 'A', '9', '4', 3, static_cast<uint8_t>(kProcessData | count), 0xFF}))
            .payload;
    std::ranges::copy(triplets.first(3 * count), std::back_inserter(payload));
    payload.push_back(0xFF);
    triplets = triplets.subspan(3 * count);
  }
  return messages;
}

// ETSI TS 101 154, annex B.
std::vector<SeiMessage> active_format_messages(std::span<const uint8_t> format) {
  if (format.empty()) return {};
  return {atsc_message({'D', 'T', 'G', '1', 0x41, static_cast<uint8_t>(0xF0 | format[0])})};
}

// Clause D.1.26, for this frame alone.
std::vector<SeiMessage> packing_messages(std::span<const uint8_t> data) {
  constexpr std::array kArrangements{AV_STEREO3D_CHECKERBOARD, AV_STEREO3D_COLUMNS,   AV_STEREO3D_LINES,
                                     AV_STEREO3D_SIDEBYSIDE,   AV_STEREO3D_TOPBOTTOM, AV_STEREO3D_FRAMESEQUENCE};
  if (data.empty()) return {};
  const auto& stereo = *reinterpret_cast<const AVStereo3D*>(data.data());
  const bool quincunx_sides = stereo.type == AV_STEREO3D_SIDEBYSIDE_QUINCUNX;
  const auto* arrangement = std::ranges::find(kArrangements, quincunx_sides ? AV_STEREO3D_SIDEBYSIDE : stereo.type);
  if (arrangement == kArrangements.end()) return {};
  const bool quincunx = quincunx_sides || stereo.type == AV_STEREO3D_CHECKERBOARD;
  const bool in_turn = stereo.type == AV_STEREO3D_FRAMESEQUENCE;
  uint64_t bits = 0;
  int length = 0;
  const auto put = [&](int count, uint64_t value) {
    bits = bits << count | value;
    length += count;
  };
  put(2, 0b10);  // The identifier 0, and no cancellation.
  put(7, arrangement - kArrangements.begin());
  put(1, quincunx);
  put(6, (stereo.flags & AV_STEREO3D_FLAG_INVERT) != 0 ? 2 : 1);
  put(6, in_turn && stereo.view == AV_STEREO3D_VIEW_LEFT ? 0b100 : 0);  // current_frame_is_frame0_flag
  if (!quincunx && !in_turn) put(16, 0);                                // The grid positions.
  put(10, 0b10);  // A reserved byte, the repetition period 0, and no extension. That ends a byte.
  SeiMessage message{kFramePacking, {}};
  while (length > 0) message.payload.push_back(static_cast<uint8_t>(bits >> (length -= 8)));
  return {message};
}

// An encoder's note of its name and settings would be untrue of the new stream. It follows the UUID.
bool is_encoders_note(std::string_view payload) {
  constexpr size_t kUuidBytes = 16;
  const std::string_view text = payload.substr(std::min(kUuidBytes, payload.size()));
  return text.starts_with("x264 ") || text.starts_with("x265 ") || text.starts_with("Lavc");
}

std::vector<SeiMessage> user_messages(const AVFrame& frame) {
  std::vector<SeiMessage> messages;
  for (const AVFrameSideData* data : std::span(frame.side_data, frame.nb_side_data)) {
    if (data->type != AV_FRAME_DATA_SEI_UNREGISTERED || data->size > kMostMessageBytes) continue;
    if (messages.size() < kMostUserMessages &&
        !is_encoders_note({reinterpret_cast<const char*>(data->data), data->size}))
      messages.push_back({kUnregisteredData, {data->data, data->data + data->size}});
  }
  return messages;
}

}  // namespace

bool is_caption(const SeiMessage& message) {
  const SeiMessage start = atsc_message({'G', 'A', '9', '4'});
  return message.type == start.type && std::ranges::mismatch(start.payload, message.payload).in1 == start.payload.end();
}

std::vector<SeiMessage> messages_of(const AVFrame& frame, MessageRules rules, Listener& listener) {
  std::vector<SeiMessage> all;
  const auto add = [&](const char* name, std::vector<SeiMessage> messages) {
    if (rules.has_sei) {
      std::ranges::move(messages, std::back_inserter(all));
    } else if (!messages.empty()) {
      listener.notice(fmt::format("left out of the MPEG-4 video: {}", name));
    }
  };
  add("closed captions", caption_messages(side_data(frame, AV_FRAME_DATA_A53_CC)));
  if (rules.keeps_shape) add("the active format (AFD)", active_format_messages(side_data(frame, AV_FRAME_DATA_AFD)));
  add("user data", user_messages(frame));
  // Containers have a place for this too, and name it where they have none.
  if (rules.has_sei) add("3D packing", packing_messages(side_data(frame, AV_FRAME_DATA_STEREO3D)));
  return all;
}

}  // namespace warpenc::media
