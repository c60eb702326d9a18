// What outlives an encoder, so that the next one opens quickly: a stock for each device that was used.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

namespace warpenc::runtime {

// One device's shelves, and the facts about it.
class Stock {
 public:
  virtual ~Stock() = default;

  // Frees what no encoder is using, and returns the bytes of memory among it.
  virtual uint64_t trim() = 0;
};

// Any thread may use it. Open devices share their stock with it, so it may go before they do.
class DeviceCache {
 public:
  using Key = std::optional<uint64_t>;  // The id of a CUDA context, or nothing for the CPU.

  template <class Kind, class... Arguments>
  std::shared_ptr<Kind> stock(Key key, const Arguments&... arguments) {
    const std::lock_guard lock(mutex_);
    auto entry = stocks_.find(key);
    if (entry == stocks_.end()) entry = stocks_.emplace(key, std::make_shared<Kind>(arguments...)).first;
    return std::static_pointer_cast<Kind>(entry->second);
  }

  uint64_t trim() {
    const std::lock_guard lock(mutex_);
    uint64_t freed = 0;
    for (const auto& entry : stocks_) freed += entry.second->trim();
    std::erase_if(stocks_, [](const auto& entry) { return entry.second.use_count() == 1; });
    return freed;
  }

 private:
  std::mutex mutex_;
  std::map<Key, std::shared_ptr<Stock>> stocks_;
};

}  // namespace warpenc::runtime
