// The first Ctrl-C asks the program to wind up. A second, or another signal, removes its unfinished files and ends it.
#pragma once

namespace warpenc::cli {

// Also turns the signals that a failed write raises into plain errors.
void install_signal_handlers();

bool interrupted();
void die_if_interrupted();

}  // namespace warpenc::cli
