#include "tests/conformance/level_check.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>

#include "tests/conformance/buffer_model.h"
#include "tests/conformance/h264_headers.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

struct Limits {
  double macroblock_rate;
  double macroblocks;
  double kilobits_per_second;
  double buffer_kilobits;
  int stored_macroblocks = 0;
  int vertical_reach = 0;
};

// ITU-T H.264, Table A-1, by level_idc.
const std::map<int, Limits> kH264{
    {10, {1485, 99, 64, 175, 396, 64}},
    {11, {3000, 396, 192, 500, 900, 128}},
    {12, {6000, 396, 384, 1000, 2376, 128}},
    {13, {11880, 396, 768, 2000, 2376, 128}},
    {20, {11880, 396, 2000, 2000, 2376, 128}},
    {21, {19800, 792, 4000, 4000, 4752, 256}},
    {22, {20250, 1620, 4000, 4000, 8100, 256}},
    {30, {40500, 1620, 10000, 10000, 8100, 256}},
    {31, {108000, 3600, 14000, 14000, 18000, 512}},
    {32, {216000, 5120, 20000, 20000, 20480, 512}},
    {40, {245760, 8192, 20000, 25000, 32768, 512}},
    {41, {245760, 8192, 50000, 62500, 32768, 512}},
    {42, {522240, 8704, 50000, 62500, 34816, 512}},
    {50, {589824, 22080, 135000, 135000, 110400, 512}},
    {51, {983040, 36864, 240000, 240000, 184320, 512}},
    {52, {2073600, 36864, 240000, 240000, 184320, 512}},
    {60, {4177920, 139264, 240000, 240000, 696320, 8192}},
    {61, {8355840, 139264, 480000, 480000, 696320, 8192}},
    {62, {16711680, 139264, 800000, 800000, 696320, 8192}},
};

// ISO/IEC 14496-2, Annex N, by profile_and_level_indication.
const std::map<int, Limits> kMpeg4{
    {0x01, {1485, 99, 64, 163.84}},        {0x02, {5940, 396, 128, 655.36}},
    {0x03, {11880, 396, 384, 655.36}},     {0x04, {36000, 1200, 4000, 1310.72}},
    {0x05, {40500, 1620, 8000, 1835.008}}, {0x06, {108000, 3600, 12000, 4063.232}},
    {0xF1, {2970, 99, 128, 163.84}},       {0xF2, {5940, 396, 384, 655.36}},
    {0xF3, {11880, 396, 768, 655.36}},     {0xF7, {11880, 396, 1500, 1064.96}},
    {0xF4, {23760, 792, 3000, 1310.72}},   {0xF5, {48600, 1620, 8000, 1835.008}},
};

void at_most(double value, double limit, const char* what) {
  if (value <= limit + 1e-6) return;
  std::ostringstream message;
  message << what << " is " << value << ", and may be " << limit;
  throw std::runtime_error(message.str());
}

bool warned_of(const Stream& stream, const char* words) {
  return std::ranges::any_of(stream.warnings, [&](const std::string& line) { return line.find(words) != line.npos; });
}

Channel channel_of(const Stream& stream, double fps) {
  return {static_cast<double>(stream.info.max_bitrate) / 1000, static_cast<double>(stream.info.buffer_size) / 1000,
          1 / fps};
}

void check_size_and_rates(const Stream& stream, const Limits& limits, int macroblocks, double fps, double bit_factor) {
  const Channel channel = channel_of(stream, fps);
  if (warned_of(stream, "highest, allows")) return;
  at_most(macroblocks, limits.macroblocks, "the picture's size");
  at_most(macroblocks * fps, limits.macroblock_rate, "the macroblock rate");
  at_most(channel.kilobits_per_second, bit_factor * limits.kilobits_per_second, "the bitrate");
  at_most(channel.buffer_kilobits, bit_factor * limits.buffer_kilobits, "the coded picture buffer");
}

// cpbBrVclFactor, Table A-2.
double bit_unit(const SequenceHeader& sequence) {
  return sequence.profile < 100 ? 1000 : sequence.profile == 100 ? 1250 : sequence.profile == 110 ? 3000 : 4000;
}

// Clause A.3.1, for a stream at a fixed rate.
void check_pictures(const Stream& stream, const Limits& limits, const SequenceHeader& sequence) {
  if (warned_of(stream, "the highest") || warned_of(stream, "passes the limits")) return;
  const double most_fps = sequence.level < 60 ? 172 : 300;
  at_most(sequence.fps, most_fps, "the frame rate");
  const double compression = sequence.level >= 31 && sequence.level <= 40 ? 4 : 2;
  const double factor = bit_unit(sequence);
  double time_for = std::max(1.0 * sequence.mb_width * sequence.mb_height, limits.macroblock_rate / most_fps);
  double backlog = 0;
  for (const Packet& packet : stream.packets) {
    if (sequence.profile <= 100)
      at_most(static_cast<double>(packet.size), 384 * time_for / compression, "a picture's size in bytes");
    time_for = limits.macroblock_rate / sequence.fps;
    backlog = std::max(backlog - factor * limits.kilobits_per_second / sequence.fps, 0.0);
    backlog += 8 * static_cast<double>(packet.size);
    at_most(backlog, factor * limits.buffer_kilobits, "what the level's bitrate has not yet brought");
  }
}

// Clauses 8.2.5 and C.4: a picture stays until it has been shown and is no reference.
class PictureBuffer {
 public:
  void add(const SequenceHeader& sequence, const SliceHeader& slice, int64_t frame) {
    mark(sequence, slice, frame);
    at_most(static_cast<double>(references_.size()), sequence.max_refs, "the number of references");
    waiting_.insert(frame);
    while (waiting_.erase(next_shown_) > 0) ++next_shown_;
    at_most(static_cast<double>(waiting_.size()), sequence.reorder_depth, "the number of pictures that wait");
    std::set<int64_t> stored = waiting_;
    for (const Reference& reference : references_) stored.insert(reference.frame);
    at_most(static_cast<double>(stored.size()), sequence.buffer_frames, "the number of stored pictures");
  }

 private:
  struct Reference {
    int frame_num;
    int64_t frame;
  };

  void mark(const SequenceHeader& sequence, const SliceHeader& slice, int64_t frame) {
    if (!slice.reference) return;
    if (slice.idr) references_.clear();
    for (const int distance : slice.released) {
      const int frame_num = (slice.frame_num - distance) & ((1 << sequence.frame_num_bits) - 1);
      const auto found = std::ranges::find(references_, frame_num, &Reference::frame_num);
      if (found == references_.end()) throw std::runtime_error("a picture is released that is no reference");
      references_.erase(found);
    }
    if (!slice.adaptive_marking && std::ssize(references_) == sequence.max_refs && !slice.idr) references_.pop_front();
    references_.push_back({slice.frame_num, frame});
  }

  std::deque<Reference> references_;
  std::set<int64_t> waiting_;
  int64_t next_shown_ = 0;
};

// Exact where a slice is one macroblock, and else a bound on their mean.
void check_slices(const std::vector<SliceHeader>& slices, const SequenceHeader& sequence) {
  const int macroblocks = sequence.mb_width * sequence.mb_height;
  constexpr int kOtherFields = 16;  // The least that the rest of the header and the trailing bits may be let take.
  for (size_t i = 0; i < slices.size(); ++i) {
    const int count = (i + 1 < slices.size() ? slices[i + 1].first_mb : macroblocks) - slices[i].first_mb;
    at_most(static_cast<double>(slices[i].bits_after - kOtherFields) / count, 128 + 384 * sequence.depth,
            "a macroblock's size in bits");
    if (sequence.profile > 100 && sequence.level < 60 && macroblocks > 1620)
      at_most(count, kH264.at(sequence.level).macroblocks / 4.0, "the macroblocks of a slice");
  }
}

void check_vectors(const Stream& stream, const Limits& limits, int level) {
  FfmpegDecoder decoder;
  decoder.decode_all(stream.packets);
  const VectorFacts& vectors = decoder.vectors();
  for (const auto& [longest, reach] : {std::pair{vectors.longest_horizontal, level < 60 ? 2048 : 8192},
                                       {vectors.longest_vertical, limits.vertical_reach}}) {
    at_most(longest < 0 ? -longest : longest + 1, 4 * reach, "a vector's reach");
  }
  if (level >= 30) at_most(vectors.most_in_two_macroblocks, level == 30 ? 32 : 16, "the vectors of two macroblocks");
}

void check_h264(const Stream& stream) {
  SequenceHeader sequence;
  PictureBuffer buffer;
  for (const Packet& packet : stream.packets) {
    std::vector<SliceHeader> slices;
    for (const NalUnit& unit : nal_units(packet)) {
      const int type = unit.at(0) & 31;
      if (type == 7) read_sps(unit, sequence);
      if (type == 8) read_pps(unit, sequence);
      if (type == 1 || type == 5) slices.push_back(read_slice_header(unit, sequence));
    }
    buffer.add(sequence, slices.at(0), packet.frame_index);
    check_slices(slices, sequence);
  }
  const Limits& limits = kH264.at(sequence.level);
  const int macroblocks = sequence.mb_width * sequence.mb_height;
  const int side = std::max(sequence.mb_width, sequence.mb_height);
  check_size_and_rates(stream, limits, macroblocks, sequence.fps, bit_unit(sequence) / 1000);
  at_most(sequence.depth, sequence.profile <= 100 ? 8 : 10, "the profile's depth");
  at_most(sequence.bypass, sequence.profile == 244, "the profile's transform bypass");
  at_most(side * side, 8 * limits.macroblocks, "the square of a side");
  at_most(sequence.max_refs, sequence.buffer_frames, "max_num_ref_frames");
  at_most(sequence.buffer_frames, std::min(limits.stored_macroblocks / macroblocks, 16), "max_dec_frame_buffering");
  if (!sequence.direct_8x8_inference)
    throw std::runtime_error("direct mode may have vectors that FFmpeg does not list");
  check_vectors(stream, limits, sequence.level);
  check_pictures(stream, limits, sequence);
}

void check_mpeg4(const Stream& stream, double fps) {
  FfmpegDecoder decoder;
  decoder.decode(stream.packets[0].bytes);
  const int macroblocks = (decoder.context().width + 15) / 16 * ((decoder.context().height + 15) / 16);
  check_size_and_rates(stream, kMpeg4.at(stream.packets[0].bytes.at(4)), macroblocks, fps, 1);
}

}  // namespace

testing::AssertionResult keeps_its_level(const Stream& stream, double fps, bool has_filler) try {
  stream.info.codec == WARPENC_CODEC_MPEG4 ? check_mpeg4(stream, fps) : check_h264(stream);
  Channel channel = channel_of(stream, fps);
  if (channel.buffer_kilobits == 0 || warned_of(stream, "breaks the buffer")) return testing::AssertionSuccess();
  const double frame_and_rounding = channel.kilobits_per_second / fps + 0.016;
  if (has_filler) channel.start = std::clamp(frame_and_rounding / channel.buffer_kilobits, channel.start, 1.0);
  return arrives_in_time(stream.packets, channel);
} catch (const std::exception& error) {
  return testing::AssertionFailure() << error.what();
}

}  // namespace warpenc::test
