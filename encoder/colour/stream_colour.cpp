#include "encoder/colour/stream_colour.h"

#include "encoder/base/error.h"
#include "encoder/colour/conversion.h"
#include "encoder/colour/spaces.h"

namespace warpenc::colour {
namespace {

// Eight bits are too few for HDR and for linear light, and most players of H.264 would show either as if it were SDR.
Colour as_sdr(Colour colour) {
  if (is_hdr(transfer_of(colour.transfer))) {
    colour.primaries = colour.matrix = kBt709;
    colour.full_range = false;
  }
  if (transfer_of(colour.transfer) != Transfer::kSdr) colour.transfer = kBt709;
  return colour;
}

// Players that read no tags take every stream for BT.601 in limited range.
Colour for_old_players(Colour colour) {
  if (is_wide_gamut(colour.primaries)) colour.primaries = kBt709;
  if (colour.matrix != kUnspecified && luma_weights(colour.matrix) != luma_weights(kBt601Matrix))
    colour.matrix = kBt601Matrix;
  if (colour.full_range.value_or(false)) colour.full_range = false;
  return colour;
}

}  // namespace

Colour filled_in(Colour preferred, const Colour& fallback) {
  for (int Colour::*tag : {&Colour::primaries, &Colour::transfer, &Colour::matrix}) {
    if (preferred.*tag == kUnspecified) preferred.*tag = fallback.*tag;
  }
  if (!preferred.full_range) preferred.full_range = fallback.full_range;
  if (!preferred.chroma_location) preferred.chroma_location = fallback.chroma_location;
  return preferred;
}

void settle(Config& config, const Log& log) {
  const Colour keys = config.colour;
  const Colour input = filled_in(keys, config.input_colour);
  config.colour = config.input_colour = input;
  if (config.keep_colour) return;
  // Whoever names an HDR transfer wants the gamut and the matrix that go with it.
  const bool names_transfer = keys.transfer != kUnspecified;
  if (names_transfer && is_hdr(transfer_of(keys.transfer))) return;

  if (config.depth > 8 && is_hdr(transfer_of(input.transfer))) return;

  Colour shown = names_transfer ? input : as_sdr(input);
  if (config.codec->always_bt601) shown = for_old_players(shown);
  config.colour = filled_in(keys, shown);
  try {
    check_convertible({.tags = input}, config);
  } catch (const EncoderError& error) {
    throw EncoderError(WARPENC_ERROR_SETTING, error.what());
  }
  if (is_hdr(transfer_of(input.transfer))) {
    log(WARPENC_LOG_INFO, "the video is HDR, and is tone-mapped to SDR; output-depth 10 would keep it");
  }
}

}  // namespace warpenc::colour
