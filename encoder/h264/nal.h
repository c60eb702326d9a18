// NAL units (clause 7.3.1) in the byte stream format of Annex B.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace warpenc::h264 {

enum class NalType : uint8_t { kSlice = 1, kIdrSlice = 5, kSei = 6, kSps = 7, kPps = 8, kDelimiter = 9, kFiller = 12 };

// nal_ref_idc. Decoders only ask whether it is 0; networks may use the rest to choose what to drop.
enum class NalPriority : uint8_t { kDisposable = 0, kLow = 1, kHigh = 2, kHighest = 3 };

// Appends a four-byte start code and the unit. `rbsp` ends with its trailing bits.
// Returns NumBytesInNALunit, which leaves out the start code.
size_t append_nal(NalType type, NalPriority priority, std::span<const uint8_t> rbsp, std::vector<uint8_t>& out);

// Appends exactly this many bytes that decoders ignore.
void append_filler(size_t bytes, std::vector<uint8_t>& out);

// Pads the slice at the end of `out` until the picture is long enough for its CABAC bins. The counts are the picture's,
// or those of one slice if each is padded.
void append_cabac_zero_words(uint64_t bins, size_t raw_bytes, size_t nal_bytes, std::vector<uint8_t>& out);

}  // namespace warpenc::h264
