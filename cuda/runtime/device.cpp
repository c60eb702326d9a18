#include "cuda/runtime/device.h"

#include <algorithm>
#include <exception>

#include "cuda/runtime/back_off.h"

namespace warpenc::runtime {

Device::Loans::iterator Device::take(size_t bytes, Memory memory) {
  Shelf::Loan loan = backend().take(memory, bytes, engine_->budget().ceiling());
  const auto lock = lock_briefly(mutex_);
  Use& use = uses_[{backend().is_gpu() ? memory : Memory::kDevice, bytes}];
  loans_.push_front({std::move(loan), &use});
  use.most = std::max(use.most, ++use.now);
  return loans_.begin();
}

// A failure makes owners let go of memory that kernels may still be using. That stays until the device goes, or it
// would spoil another encoder's stream.
void Device::give_back(Loans::iterator borrowed) noexcept {
  if (std::uncaught_exceptions() > 0 || client_.has_stopped()) return;
  Loans returned;
  const auto lock = lock_briefly(mutex_);
  --borrowed->use->now;
  returned.splice(returned.end(), loans_, borrowed);
}

Block Device::borrow(size_t bytes, Memory memory) {
  const auto borrowed = take(bytes, memory);
  return {static_cast<uint8_t*>(borrowed->loan.get()), [this, borrowed](uint8_t* /*block*/) { give_back(borrowed); }};
}

uint64_t Device::footprint(Memory memory) const {
  const auto lock = lock_briefly(mutex_);
  uint64_t bytes = 0;
  for (const auto& [kind, use] : uses_) bytes += kind.first == memory ? kind.second * use.most : 0;
  return bytes;
}

}  // namespace warpenc::runtime
