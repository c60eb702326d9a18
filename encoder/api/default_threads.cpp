#include "encoder/api/default_threads.h"

#include <mutex>

namespace warpenc::api {

std::shared_ptr<runtime::ThreadPool> default_threads() {
  static std::mutex mutex;
  static std::weak_ptr<runtime::ThreadPool> shared;
  const std::lock_guard lock(mutex);
  std::shared_ptr<runtime::ThreadPool> threads = shared.lock();
  if (!threads) shared = threads = std::make_shared<runtime::ThreadPool>(0);
  return threads;
}

}  // namespace warpenc::api
