#include "encoder/api/guard.h"

#include <array>
#include <cstdio>
#include <new>
#include <system_error>

#include "cuda/runtime/error.h"
#include "encoder/base/text.h"

namespace warpenc::api {
namespace {

// A fixed buffer, since the failure to report may be a lack of memory.
thread_local std::array<char, 1024> last_message{};

warpenc_status report(warpenc_status status, const char* message) {
  std::snprintf(last_message.data(), last_message.size(), "%s", message);
  return status;
}

}  // namespace

void check_range(std::string_view name, int64_t value, int64_t low, int64_t high) {
  if (value < low || value > high) refuse_argument(formatted("{} is {}: use {} to {}", name, value, low, high));
}

warpenc_status report_current_exception() noexcept {
  try {
    throw;
  } catch (const EncoderError& error) {
    return report(error.status(), error.what());
  } catch (const runtime::OutOfMemory& error) {
    return report(WARPENC_ERROR_MEMORY, error.what());
  } catch (const runtime::DeviceError& error) {
    return report(WARPENC_ERROR_DEVICE, error.what());
  } catch (const std::bad_alloc&) {
    return report(WARPENC_ERROR_MEMORY, "out of host memory");
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::resource_unavailable_try_again) return report(WARPENC_ERROR_INTERNAL, error.what());
    return report(WARPENC_ERROR_MEMORY, "the system allows no more threads: lower the \"threads\" setting");
  } catch (const std::exception& error) {
    return report(WARPENC_ERROR_INTERNAL, error.what());
  } catch (...) {
    return report(WARPENC_ERROR_INTERNAL, "an exception of unknown type");
  }
}

const char* last_error() noexcept { return last_message.data(); }

}  // namespace warpenc::api
