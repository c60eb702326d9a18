// What the colour code points of H.264's Annex E stand for.
#pragma once

#include <optional>

#include "encoder/colour/maths.h"

namespace warpenc::colour {

inline constexpr int kBt709 = 1;  // As primaries, transfer and matrix alike, as is the next.
inline constexpr int kUnspecified = 2;
inline constexpr int kBt601Matrix = 6;
inline constexpr int kBt2020 = 9;  // As primaries and matrix.

// ---- Matrices (Table E-5) ----

struct LumaWeights {
  double red;
  double blue;
  bool operator==(const LumaWeights&) const = default;
};

// Nothing for a matrix that is unspecified or not a plain one.
std::optional<LumaWeights> luma_weights(int matrix);

// To Y from 0 to 1, and Cb and Cr from -0.5 to 0.5.
Matrix3 rgb_to_ycbcr(LumaWeights weights);

// ---- Primaries (Table E-3) ----

// Those of standard definition differ so little from BT.709's that players show them alike, so they count as those.
bool is_wide_gamut(int primaries);

// To XYZ with a white of D50, where ICC profiles meet.
Matrix3 rgb_to_xyz(int primaries);

// ---- Transfers (Table E-4) ----

// All of television's SDR transfers are shown on the same display, BT.1886's. No code point gives kSrgb.
enum class Transfer { kSdr, kSrgb, kLinear, kPq, kHlg };

Transfer transfer_of(int code_point);
inline bool is_hdr(Transfer transfer) { return transfer == Transfer::kPq || transfer == Transfer::kHlg; }

inline constexpr double kWhiteNits = 203;  // BT.2408 puts the white of SDR here.
inline constexpr double kHlgPeakNits = 1000;
inline constexpr double kHlgSystemGamma = 1.2;  // At that peak.

// Signals run from 0 to 1, and light is 1 at SDR's white. For HLG it is the scene's light, before the system gamma.
double light_of(Transfer transfer, double signal);
double signal_of(Transfer transfer, double light);

// From black to white in full range, in levels of 8 bits.
constexpr double full_span(int depth) { return 256 - 256.0 / (1 << depth); }

}  // namespace warpenc::colour
