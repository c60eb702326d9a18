// What the encoders of a context share. Each device's stock outlives them, so that the next one opens quickly. Its
// engine lasts only while one is open.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>

namespace warpenc::runtime {

class Engine;
class ThreadPool;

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

  // On the CPU, encoders share an engine only if they share their threads, and are all checked or all not.
  using EngineKey = std::tuple<Key, const ThreadPool*, bool>;

  std::shared_ptr<Engine> engine(const EngineKey& key, const std::function<std::shared_ptr<Engine>()>& make) {
    const std::lock_guard lock(engines_mutex_);
    std::erase_if(engines_, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<Engine> engine = engines_[key].lock();
    if (!engine) engines_[key] = engine = make();
    return engine;
  }

  // The bytes that the user allows on each device, or 0.
  [[nodiscard]] const std::shared_ptr<std::atomic<uint64_t>>& budget() const { return budget_; }

  uint64_t trim() {
    {
      const std::lock_guard lock(engines_mutex_);
      std::erase_if(engines_, [](const auto& entry) { return entry.second.expired(); });
    }
    const std::lock_guard lock(mutex_);
    uint64_t freed = 0;
    for (const auto& entry : stocks_) freed += entry.second->trim();
    std::erase_if(stocks_, [](const auto& entry) { return entry.second.use_count() == 1; });
    return freed;
  }

 private:
  std::mutex mutex_;
  std::map<Key, std::shared_ptr<Stock>> stocks_;
  std::mutex engines_mutex_;
  std::map<EngineKey, std::weak_ptr<Engine>> engines_;
  std::shared_ptr<std::atomic<uint64_t>> budget_ = std::make_shared<std::atomic<uint64_t>>(0);
};

}  // namespace warpenc::runtime
