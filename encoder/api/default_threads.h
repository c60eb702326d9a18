// The threads of the default context.
#pragma once

#include <memory>

#include "cuda/runtime/thread_pool.h"

namespace warpenc::api {

std::shared_ptr<runtime::ThreadPool> default_threads();

}  // namespace warpenc::api
