// C++17 owners for the handles of warpenc.h, which documents each call. Failures throw warpenc::Error.
//
//   warpenc::Encoder encoder(warpenc::Settings{{"width", "1920"}, {"height", "1080"}});
//   for each frame:  encoder.send(frame);  while (auto packet = encoder.receive()) write(*packet);
//   encoder.flush();  while (auto packet = encoder.receive()) write(*packet);
#ifndef WARPENC_WARPENC_HPP
#define WARPENC_WARPENC_HPP

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "warpenc/warpenc.h"

namespace warpenc {

class Error : public std::runtime_error {
 public:
  Error(warpenc_status status, const char* message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] warpenc_status status() const noexcept { return status_; }

 private:
  warpenc_status status_;
};

// A zeroed struct of the C API with its `struct_size` set.
template <typename Struct>
Struct sized() {
  Struct result{};
  result.struct_size = sizeof(Struct);
  return result;
}

// It must not throw.
using LogFunction = std::function<void(warpenc_log_level, const char*)>;

namespace detail {

inline warpenc_status throw_on_error(warpenc_status status) {
  if (status < 0) throw Error(status, warpenc_last_error());
  return status;
}

template <typename Handle>
using Owner = std::unique_ptr<Handle, void (*)(Handle*)>;

}  // namespace detail

// Every key that Settings::set takes.
inline std::vector<warpenc_setting_info> setting_infos() {
  std::vector<warpenc_setting_info> infos;
  while (const warpenc_setting_info* info = warpenc_setting_at(infos.size())) infos.push_back(*info);
  return infos;
}

class Settings {
 public:
  Settings() : handle_(warpenc_settings_create(), warpenc_settings_destroy) {
    if (!handle_) throw Error(WARPENC_ERROR_MEMORY, warpenc_last_error());
  }

  Settings(std::initializer_list<std::pair<const char*, std::string>> values) : Settings() {
    for (const auto& [key, value] : values) set(key, value);
  }

  Settings& set(const std::string& key, const std::string& value) {
    detail::throw_on_error(warpenc_settings_set(get(), key.c_str(), value.c_str()));
    return *this;
  }

  // Integers and bools. Give fractions as text, which std::to_string would write in the caller's locale.
  template <typename Integer, typename = std::enable_if_t<std::is_integral_v<Integer>>>
  Settings& set(const std::string& key, Integer value) {
    return set(key, std::to_string(value));
  }

  void check() const { detail::throw_on_error(warpenc_settings_check(get())); }

  [[nodiscard]] std::string value(const std::string& key) const {
    const char* text = nullptr;
    detail::throw_on_error(warpenc_settings_get(get(), key.c_str(), &text));
    return text;
  }

  // Encoders that are opened with these settings keep the function alive. An empty one drops all messages.
  Settings& set_log(LogFunction log) {
    log_ = std::make_shared<LogFunction>(std::move(log));
    const auto call = [](void* user, warpenc_log_level level, const char* message) {
      if (const auto& function = *static_cast<LogFunction*>(user)) function(level, message);
    };
    warpenc_settings_set_log(get(), call, log_.get());
    return *this;
  }

  Settings& set_pass_text(const std::string& text) {
    detail::throw_on_error(warpenc_settings_set_pass_text(get(), text.c_str()));
    return *this;
  }

  Settings& set_cuda_context(void* cuda_context) {
    warpenc_settings_set_cuda_context(get(), cuda_context);
    return *this;
  }

  Settings& set_rewritable(bool rewritable) {
    warpenc_settings_set_rewritable(get(), rewritable ? 1 : 0);
    return *this;
  }

  // The encoders that are opened with these settings then never wait. They keep the function alive.
  Settings& set_notify(std::function<void()> notify) {
    notify_ = std::make_shared<std::function<void()>>(std::move(notify));
    const auto call = [](void* user) { (*static_cast<std::function<void()>*>(user))(); };
    warpenc_settings_set_notify(get(), *notify_ ? +call : nullptr, notify_.get());
    return *this;
  }

  [[nodiscard]] warpenc_settings* get() const noexcept { return handle_.get(); }

 private:
  friend class Encoder;

  std::shared_ptr<LogFunction> log_;
  std::shared_ptr<std::function<void()>> notify_;
  detail::Owner<warpenc_settings> handle_;
};

class Context {
 public:
  explicit Context(int threads = 0) {
    warpenc_context* context = nullptr;
    detail::throw_on_error(warpenc_context_create(threads, &context));
    handle_.reset(context);
  }

  // In bytes for each device, or 0 for the default. The second is for the default context.
  void set_memory_budget(uint64_t bytes) { detail::throw_on_error(warpenc_context_set_memory_budget(get(), bytes)); }
  static void set_default_memory_budget(uint64_t bytes) {
    detail::throw_on_error(warpenc_context_set_memory_budget(nullptr, bytes));
  }

  // Both free what closed encoders left, and return its bytes.
  uint64_t trim() noexcept { return handle_ ? warpenc_context_trim(handle_.get()) : 0; }
  static uint64_t trim_default() noexcept { return warpenc_context_trim(nullptr); }

  [[nodiscard]] warpenc_context* get() const noexcept { return handle_.get(); }

 private:
  detail::Owner<warpenc_context> handle_{nullptr, warpenc_context_destroy};
};

class Encoder {
 public:
  explicit Encoder(const Settings& settings) : Encoder(nullptr, settings) {}
  Encoder(const Context& context, const Settings& settings) : Encoder(context.get(), settings) {}

  [[nodiscard]] warpenc_stream_info info() const {
    auto result = sized<warpenc_stream_info>();
    detail::throw_on_error(warpenc_get_stream_info(get(), &result));
    return result;
  }

  // Both return whether it was taken, which without Settings::set_notify it always is.
  bool send(const warpenc_frame& frame) {
    return detail::throw_on_error(warpenc_send_frame(get(), &frame)) == WARPENC_OK;
  }
  bool send(const warpenc_tensor& tensor) {
    return detail::throw_on_error(warpenc_send_tensor(get(), &tensor)) == WARPENC_OK;
  }

  void reconfigure(const Settings& changes) { detail::throw_on_error(warpenc_reconfigure(get(), changes.get())); }

  [[nodiscard]] std::string pass_text() const {
    const char* text = nullptr;
    detail::throw_on_error(warpenc_get_pass_text(get(), &text));
    return text;
  }

  // A pinned frame to fill and then send or give back.
  [[nodiscard]] warpenc_frame borrow(warpenc_format format = WARPENC_FORMAT_I420) {
    auto frame = sized<warpenc_frame>();
    frame.format = format;
    detail::throw_on_error(warpenc_borrow_frame(get(), &frame));
    return frame;
  }

  void give_back(const warpenc_frame& frame) { detail::throw_on_error(warpenc_return_frame(get(), &frame)); }

  // Nothing means that no packet is ready or, after the flush, that none is left. The packet's pointers are valid
  // until the next call of this function.
  [[nodiscard]] std::optional<warpenc_packet> receive() {
    auto packet = sized<warpenc_packet>();
    const warpenc_status status = detail::throw_on_error(warpenc_receive_packet(get(), &packet));
    ended_ = status == WARPENC_END;
    if (status != WARPENC_OK) return std::nullopt;
    return packet;
  }

  // Whether receive() has found that no packet is left.
  [[nodiscard]] bool has_ended() const noexcept { return ended_; }

  void flush() { detail::throw_on_error(warpenc_flush(get())); }

  // Empty without the "timing" setting.
  [[nodiscard]] std::vector<warpenc_stage_time> stage_times() const {
    std::vector<warpenc_stage_time> stages;
    auto stage = sized<warpenc_stage_time>();
    while (detail::throw_on_error(warpenc_get_stage_time(get(), stages.size(), &stage)) == WARPENC_OK) {
      stages.push_back(stage);
    }
    return stages;
  }

  [[nodiscard]] warpenc_encoder* get() const noexcept { return handle_.get(); }

 private:
  friend class Audit;

  Encoder(warpenc_context* context, const Settings& settings) : log_(settings.log_), notify_(settings.notify_) {
    warpenc_encoder* encoder = nullptr;
    detail::throw_on_error(warpenc_open(context, settings.get(), &encoder));
    handle_.reset(encoder);
  }

  std::shared_ptr<LogFunction> log_;
  std::shared_ptr<std::function<void()>> notify_;
  bool ended_ = false;
  detail::Owner<warpenc_encoder> handle_{nullptr, warpenc_close};
};

class Audit {
 public:
  explicit Audit(const Encoder& encoder) : log_(encoder.log_) {
    warpenc_audit* audit = nullptr;
    detail::throw_on_error(warpenc_audit_create(encoder.get(), &audit));
    handle_.reset(audit);
  }

  void add(const warpenc_packet& packet) { detail::throw_on_error(warpenc_audit_add(handle_.get(), &packet)); }

  void correct(int file) const { detail::throw_on_error(warpenc_audit_correct(handle_.get(), file)); }

 private:
  std::shared_ptr<LogFunction> log_;
  detail::Owner<warpenc_audit> handle_{nullptr, warpenc_audit_destroy};
};

}  // namespace warpenc

#endif  // WARPENC_WARPENC_HPP
