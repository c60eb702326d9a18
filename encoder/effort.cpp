#include "encoder/effort.h"

#include "encoder/config.h"

namespace warpenc {

void apply_preset(Preset preset, Config& config) {
  config.refs = preset <= Preset::kVeryfast ? 1 : 2;
  config.lookahead = 24;
  config.efforts.intra.intra_4x4 = 1;
}

}  // namespace warpenc
