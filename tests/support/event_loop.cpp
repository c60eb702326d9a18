#include "tests/support/event_loop.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <stdexcept>

namespace warpenc::test {
namespace {

Settings settings_of(const Order& order) {
  Settings settings = make_settings(order.clip, order.options);
  settings.set_log({});
  return settings;
}

}  // namespace

void drain(Encoder& encoder, Bytes& bytes) {
  while (const auto packet = encoder.receive()) bytes.insert(bytes.end(), packet->data, packet->data + packet->size);
}

Bytes encode_in(const Context& context, const Order& order) {
  Encoder encoder(context, settings_of(order));
  for (int index = 0; index < order.clip.frames; ++index) encoder.send(order.clip.picture(index).frame(index));
  encoder.flush();
  Bytes bytes;
  drain(encoder, bytes);
  return bytes;
}

std::vector<Bytes> serve_in_one_thread(const Context& context, const std::vector<Order>& orders) {
  std::mutex mutex;
  std::condition_variable woken;
  std::set<size_t> due;
  std::vector<std::optional<Encoder>> encoders(orders.size());
  for (size_t i = 0; i < orders.size(); ++i) {
    const auto notify = [&, i] {
      const std::lock_guard lock(mutex);
      due.insert(i);
      woken.notify_one();
    };
    encoders[i].emplace(context, settings_of(orders[i]).set_notify(notify));
    notify();
  }

  std::vector<Bytes> results(orders.size());
  std::vector<int> sent(orders.size());
  for (size_t open = orders.size(); open > 0;) {
    std::unique_lock lock(mutex);
    if (!woken.wait_for(lock, std::chrono::minutes(5), [&] { return !due.empty(); }))
      throw std::runtime_error("no callback came");
    const size_t i = due.extract(due.begin()).value();
    lock.unlock();
    std::optional<Encoder>& encoder = encoders[i];
    if (!encoder) continue;
    const Clip& clip = orders[i].clip;
    while (sent[i] < clip.frames && encoder->send(clip.picture(sent[i]).frame(sent[i]))) ++sent[i];
    if (sent[i] == clip.frames) encoder->flush();
    drain(*encoder, results[i]);
    if (!encoder->has_ended()) continue;
    encoder.reset();
    --open;
  }
  return results;
}

}  // namespace warpenc::test
