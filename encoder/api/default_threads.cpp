#include "encoder/api/default_threads.h"

namespace warpenc::api {

std::shared_ptr<runtime::ThreadPool> default_threads() {
  static runtime::SharedThreads threads;
  return threads.get();
}

}  // namespace warpenc::api
