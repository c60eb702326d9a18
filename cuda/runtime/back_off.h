// Waiting for a word that another thread will store without a wake-up call.
#pragma once

namespace warpenc::runtime {

// Passes some time after `failures` earlier looks: it spins at first, then sleeps.
void back_off(int failures);

}  // namespace warpenc::runtime
