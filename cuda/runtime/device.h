// One encoder's way to its engine, and the memory that it has borrowed there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "cuda/runtime/cutter.h"
#include "cuda/runtime/engine.h"

namespace warpenc::runtime {

// Memory that starts out dirty, and goes back for any encoder to use when its last owner lets go. So an owner must hold
// on until the kernels are done with it: see Work::hold.
using Block = std::shared_ptr<uint8_t>;

// Any thread may use it. The client must be closed, and all blocks gone, before it goes.
class Device {
 public:
  Device(std::shared_ptr<Engine> engine, Client& client) : engine_(std::move(engine)), client_(client) {}

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] Backend& backend() const { return engine_->backend(); }
  [[nodiscard]] Client& client() const { return client_; }

  Block borrow(size_t bytes, Memory memory = Memory::kDevice);

  // One block for all the arrays that `lay_out` takes from a Cutter.
  Block borrow_arrays(const auto& lay_out) {
    Block block = borrow(Cutter::bytes_for(lay_out));
    Cutter cutter(block.get());
    lay_out(cutter);
    return block;
  }

  // Memory that lasts as long as the device.
  template <class T>
  T* allocate(size_t count, Memory memory = Memory::kDevice) {
    return static_cast<T*>(take(count * sizeof(T), memory)->loan.get());
  }

  // What the shelves must hold to serve this encoder: the most that it has had at once, of each size.
  [[nodiscard]] uint64_t footprint(Memory memory) const;

 private:
  struct Use {
    int now = 0;
    int most = 0;
  };
  struct Borrowed {
    Shelf::Loan loan;
    Use* use;
  };
  using Loans = std::list<Borrowed>;

  Loans::iterator take(size_t bytes, Memory memory);
  void give_back(Loans::iterator borrowed) noexcept;

  std::shared_ptr<Engine> engine_;
  Client& client_;
  mutable std::mutex mutex_;
  std::map<std::pair<Memory, size_t>, Use> uses_;
  Loans loans_;
};

}  // namespace warpenc::runtime
