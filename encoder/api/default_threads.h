// The threads of the default context.
#pragma once

#include <memory>

#include "cuda/runtime/thread_pool.h"

namespace warpenc::api {

// The threads end with their last encoder, so a process that has closed them all can fork or unload the library.
std::shared_ptr<runtime::ThreadPool> default_threads();

}  // namespace warpenc::api
