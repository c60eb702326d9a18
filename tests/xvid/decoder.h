// Xvid's decoder, as a second judge of MPEG-4. Its inverse DCT rounds in another way than ours.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace warpenc::xvid {

// Returns what a call of Xvid returned, or throws std::runtime_error if that is a failure.
int checked(int result);

// Comes before any other use of Xvid, and may come again.
void start();

class Decoder {
 public:
  // Gets packed I420, in display order.
  using Show = std::function<void(const std::vector<uint8_t>&)>;

  Decoder(int width, int height, Show show);

  void decode(std::span<const uint8_t> packet);
  void flush() { step(nullptr, -1); }

 private:
  struct Step {
    int used;
    bool was_header;
  };
  Step step(uint8_t* bytes, int length);

  int width_;
  Show show_;
  std::vector<uint8_t> picture_;
  std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace warpenc::xvid
