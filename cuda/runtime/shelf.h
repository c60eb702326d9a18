// Keeps things that are slow to make, such as blocks of pinned memory, for the next encoder that wants the same size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace warpenc::runtime {

// What is lent and what is kept together stay within twice the most that was ever lent at once, so two kinds of
// encoder can take turns. Room is made only when something new is needed, never when something comes back: freeing
// pinned memory waits for the whole GPU, and closing an encoder must not. Any thread may use a shelf.
class Shelf {
 public:
  struct Return {
    void operator()(void* item) const noexcept { shelf->put_back(item, bytes); }
    Shelf* shelf = nullptr;
    size_t bytes = 0;
  };
  using Loan = std::unique_ptr<void, Return>;  // It must end before the shelf does.

  // `make` throws OutOfMemory or std::bad_alloc where freeing might help. `destroy` must not throw.
  Shelf(std::function<void*(size_t)> make, std::function<void(void*)> destroy);
  ~Shelf() { trim(); }
  Shelf(const Shelf&) = delete;
  Shelf& operator=(const Shelf&) = delete;

  // An item as its last user left it. Handles that are not memory have no size. To make a new one, it destroys as
  // much of what is kept as would take the whole over `ceiling`.
  Loan take(size_t bytes = 0, uint64_t ceiling = UINT64_MAX);

  // Destroys all that is not lent, and returns its bytes.
  uint64_t trim();

 private:
  struct Item {
    void* handle;
    uint64_t returned;  // Counts up, so the least has been idle longest.
  };

  void count_loan(size_t bytes);
  void* reuse(size_t bytes);
  void* make(size_t bytes, uint64_t ceiling);
  void put_back(void* item, size_t bytes) noexcept;
  // Destroys the oldest items until the rest weigh at most `limit`, and returns their bytes.
  uint64_t shrink_to(uint64_t limit);

  std::function<void*(size_t)> make_;
  std::function<void(void*)> destroy_;
  std::mutex mutex_;
  std::map<size_t, std::vector<Item>> kept_;  // By size, and then the oldest first.
  uint64_t returns_ = 0;
  uint64_t kept_weight_ = 0;
  uint64_t lent_weight_ = 0;
  uint64_t peak_weight_ = 0;
};

}  // namespace warpenc::runtime
