// Puts a test's function between one of the encoder's and its callers in other files.
#pragma once

// Declares real_NAME, and wrapped_NAME for the test to define. tests/CMakeLists.txt finds the symbol here, and gives it
// to the linker's --wrap.
#define WARPENC_WRAP(Type, name, symbol)                     \
  Type real_##name __asm__("__real_" symbol);   /* NOLINT */ \
  Type wrapped_##name __asm__("__wrap_" symbol) /* NOLINT */
