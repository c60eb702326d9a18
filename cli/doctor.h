// `warpenc doctor`.
#pragma once

namespace warpenc::cli {

// Encodes one frame, and prints where that ran and why. False if it could not be encoded.
bool run_doctor();

}  // namespace warpenc::cli
