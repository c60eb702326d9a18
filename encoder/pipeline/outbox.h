// Puts finished pictures in order. Where sizes are watched, a group leaves only whole, and through the buffer's gate.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "encoder/base/monitor.h"
#include "encoder/pipeline/buffer_gate.h"

namespace warpenc {

// Any thread may use it.
class Outbox {
 public:
  Outbox(const Config& config, Monitor& monitor);

  // Before any picture of the group is put.
  void expect(Delivery delivery);
  // Before each picture is put: its frame and its estimate, with no bytes.
  void announce(int64_t order, CodedPicture empty);
  // False for one that is sure to be dropped, and so need not be put.
  bool wants(int64_t order);
  void put(int64_t order, CodedPicture picture);

  // On the oldest group that has not been asked about. A refusal is ready only once all later groups that are expected
  // have been announced, and drops them.
  bool has_verdict();
  Verdict verdict();

  // With no group expected. From the first, accepted pictures are kept back until they are dropped or released.
  void hold();
  void drop_held();
  void release_held();

  bool has_picture();
  std::optional<CodedPicture> receive();

 private:
  void give_up_doomed();
  bool release_next();
  void release(std::unique_lock<std::mutex>& lock);
  [[nodiscard]] bool has_refused() const { return !verdicts_.empty() && !verdicts_.back().accepted; }
  [[nodiscard]] int64_t expected_pictures() const;

  Monitor& monitor_;
  std::optional<BufferGate> gate_;
  std::mutex mutex_;
  std::map<int64_t, CodedPicture> announced_;  // And still wanted.
  std::map<int64_t, CodedPicture> finished_;
  int64_t next_ = 0;  // The order of the first picture that is neither ready nor dropped.
  std::deque<Delivery> expected_;
  std::deque<Verdict> verdicts_;
  std::deque<CodedPicture> ready_;
  std::optional<BufferGate> gate_at_hold_;
  std::vector<CodedPicture> held_;
};

}  // namespace warpenc
