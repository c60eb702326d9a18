// The functions of warpenc.h. Each checks its pointers and hands over to C++.
#include "warpenc/warpenc.h"

#include <cstdio>
#include <functional>
#include <memory>

#include "cuda/runtime/backend.h"
#include "cuda/runtime/thread_pool.h"
#include "encoder/api/default_cache.h"
#include "encoder/api/default_threads.h"
#include "encoder/api/encoder.h"
#include "encoder/api/guard.h"
#include "encoder/api/sized_struct.h"
#include "encoder/base/text.h"
#include "encoder/settings/choices.h"
#include "encoder/settings/keys.h"

using warpenc::api::guard;
using warpenc::api::read_sized;
using warpenc::api::require;
using warpenc::api::require_sized;
using warpenc::api::write_sized;
using warpenc::runtime::DeviceCache;
using warpenc::runtime::ThreadPool;

namespace {

void print_warning(void* /*user*/, warpenc_log_level level, const char* message) {
  if (level == WARPENC_LOG_WARNING) std::fprintf(stderr, "warpenc: %s\n", message);
}

}  // namespace

struct warpenc_settings {
  warpenc::settings::Choices choices;
  warpenc_log_callback log = print_warning;
  void* log_user = nullptr;
  void* cuda_context = nullptr;
  bool rewritable = false;
  warpenc_notify_callback notify = nullptr;
  void* notify_user = nullptr;
};

struct warpenc_context {
  std::shared_ptr<ThreadPool> threads;
  DeviceCache cache;
};

struct warpenc_encoder : warpenc::api::Encoder {
  using Encoder::Encoder;
};

struct warpenc_audit : warpenc::api::Audit {};

namespace {

warpenc::Log make_log(const warpenc_settings& settings) {
  return [callback = settings.log, user = settings.log_user](warpenc_log_level level, const std::string& message) {
    if (callback != nullptr) callback(user, level, message.c_str());
  };
}

std::shared_ptr<ThreadPool> threads_for(const warpenc::Config& config, const warpenc_context* context) {
  if (config.threads > 0) return std::make_shared<ThreadPool>(config.threads);
  return context != nullptr ? context->threads : warpenc::api::default_threads();
}

DeviceCache& cache_of(warpenc_context* context) {
  return context != nullptr ? context->cache : warpenc::api::default_cache();
}

}  // namespace

const char* warpenc_version() { return WARPENC_VERSION; }

const char* warpenc_last_error() { return warpenc::api::last_error(); }

const warpenc_setting_info* warpenc_setting_at(size_t index) {
  const auto keys = warpenc::settings::keys();
  return index < keys.size() ? &keys[index].info : nullptr;
}

warpenc_settings* warpenc_settings_create() {
  warpenc_settings* settings = nullptr;
  guard([&] { settings = new warpenc_settings; });
  return settings;
}

void warpenc_settings_destroy(warpenc_settings* settings) { delete settings; }

warpenc_status warpenc_settings_set(warpenc_settings* settings, const char* key, const char* value) {
  return guard([&] { require(settings, "settings").choices.set(&require(key, "key"), &require(value, "value")); });
}

warpenc_status warpenc_settings_set_x264(warpenc_settings* settings, const char* key, const char* value) {
  return guard([&] { require(settings, "settings").choices.set_as_x264(&require(key, "key"), value ? value : "1"); });
}

warpenc_status warpenc_settings_check(const warpenc_settings* settings) {
  return guard([&] { static_cast<void>(require(settings, "settings").choices.preview()); });
}

warpenc_status warpenc_settings_get(const warpenc_settings* settings, const char* key, const char** value) {
  return guard([&] {
    thread_local std::string text;
    text = require(settings, "settings").choices.get(&require(key, "key"));
    require(value, "value") = text.c_str();
  });
}

warpenc_status warpenc_settings_set_pass_text(warpenc_settings* settings, const char* text) {
  return guard([&] { require(settings, "settings").choices.set_pass_text(&require(text, "text")); });
}

void warpenc_settings_set_log(warpenc_settings* settings, warpenc_log_callback callback, void* user) {
  if (settings == nullptr) return;
  settings->log = callback;
  settings->log_user = user;
}

void warpenc_settings_set_cuda_context(warpenc_settings* settings, void* cuda_context) {
  if (settings != nullptr) settings->cuda_context = cuda_context;
}

void warpenc_settings_set_rewritable(warpenc_settings* settings, int rewritable) {
  if (settings != nullptr) settings->rewritable = rewritable != 0;
}

void warpenc_settings_set_notify(warpenc_settings* settings, warpenc_notify_callback callback, void* user) {
  if (settings == nullptr) return;
  settings->notify = callback;
  settings->notify_user = user;
}

warpenc_status warpenc_context_create(int threads, warpenc_context** context) {
  return guard([&] {
    require(context, "context") = nullptr;
    if (threads < 0 || threads > warpenc::settings::kMaxThreads) {
      warpenc::api::refuse_argument(
          warpenc::formatted("threads is {}: use 0 to {}", threads, warpenc::settings::kMaxThreads));
    }
    *context = new warpenc_context{std::make_shared<ThreadPool>(threads), {}};
  });
}

void warpenc_context_destroy(warpenc_context* context) { delete context; }

warpenc_status warpenc_context_set_memory_budget(warpenc_context* context, uint64_t bytes) {
  return guard([&] { *cache_of(context).budget() = bytes; });
}

uint64_t warpenc_context_trim(warpenc_context* context) {
  uint64_t freed = 0;
  guard([&] { freed = cache_of(context).trim(); });
  return freed;
}

warpenc_status warpenc_get_device(int index, warpenc_device_info* info) {
  return guard([&] {
    require_sized(info, "info");
    const auto card = warpenc::runtime::describe_cuda_device(index);
    if (!card) return WARPENC_END;
    warpenc_device_info found{0, {}, card->memory_bytes, card->compute_capability};
    card->name.copy(found.name, sizeof found.name - 1);
    write_sized(found, *info);
    return WARPENC_OK;
  });
}

warpenc_status warpenc_open(warpenc_context* context, const warpenc_settings* settings, warpenc_encoder** encoder) {
  return guard([&] {
    require(encoder, "encoder") = nullptr;
    const warpenc::Log log = make_log(require(settings, "settings"));
    warpenc::Config config = settings->choices.resolve(log);
    config.cuda_context = settings->cuda_context;
    config.rewritable = settings->rewritable;
    if (settings->notify != nullptr) config.notify = std::bind_front(settings->notify, settings->notify_user);
    *encoder = new warpenc_encoder(settings->choices, config, threads_for(config, context), cache_of(context), log);
  });
}

void warpenc_close(warpenc_encoder* encoder) { delete encoder; }

warpenc_status warpenc_get_stream_info(const warpenc_encoder* encoder, warpenc_stream_info* info) {
  return guard([&] { write_sized(require(encoder, "encoder").info(), require_sized(info, "info")); });
}

warpenc_status warpenc_send_frame(warpenc_encoder* encoder, const warpenc_frame* frame) {
  return guard([&] { return require(encoder, "encoder").send(read_sized(frame, "frame")); });
}

warpenc_status warpenc_send_tensor(warpenc_encoder* encoder, const warpenc_tensor* tensor) {
  return guard([&] { return require(encoder, "encoder").send(read_sized(tensor, "tensor")); });
}

warpenc_status warpenc_reconfigure(warpenc_encoder* encoder, const warpenc_settings* changes) {
  return guard([&] { require(encoder, "encoder").reconfigure(require(changes, "changes").choices); });
}

warpenc_status warpenc_borrow_frame(warpenc_encoder* encoder, warpenc_frame* frame) {
  return guard([&] {
    warpenc_frame lent = read_sized(frame, "frame");
    require(encoder, "encoder").borrow(lent);
    write_sized(lent, *frame);
  });
}

warpenc_status warpenc_return_frame(warpenc_encoder* encoder, const warpenc_frame* frame) {
  return guard([&] { require(encoder, "encoder").give_back(read_sized(frame, "frame")); });
}

warpenc_status warpenc_receive_packet(warpenc_encoder* encoder, warpenc_packet* packet) {
  return guard([&] {
    require_sized(packet, "packet");  // First, so that a bad struct loses no packet.
    warpenc_packet received{};
    const warpenc_status status = require(encoder, "encoder").receive(received);
    if (status == WARPENC_OK) write_sized(received, *packet);
    return status;
  });
}

warpenc_status warpenc_flush(warpenc_encoder* encoder) {
  return guard([&] { require(encoder, "encoder").flush(); });
}

warpenc_status warpenc_get_pass_text(const warpenc_encoder* encoder, const char** text) {
  return guard([&] { require(text, "text") = require(encoder, "encoder").pass_text().c_str(); });
}

warpenc_status warpenc_audit_create(const warpenc_encoder* encoder, warpenc_audit** audit) {
  return guard([&] {
    require(audit, "audit") = nullptr;
    *audit = new warpenc_audit{require(encoder, "encoder").new_audit()};
  });
}

void warpenc_audit_destroy(warpenc_audit* audit) { delete audit; }

warpenc_status warpenc_audit_add(warpenc_audit* audit, const warpenc_packet* packet) {
  return guard([&] { require(audit, "audit").add(read_sized(packet, "packet")); });
}

warpenc_status warpenc_audit_correct(const warpenc_audit* audit, int file) {
  return guard([&] { require(audit, "audit").correct(file); });
}

warpenc_status warpenc_get_stage_time(const warpenc_encoder* encoder, size_t index, warpenc_stage_time* stage) {
  return guard([&] {
    require_sized(stage, "stage");
    const auto time = require(encoder, "encoder").stage_time(index);
    if (!time) return WARPENC_END;
    write_sized(*time, *stage);
    return WARPENC_OK;
  });
}
