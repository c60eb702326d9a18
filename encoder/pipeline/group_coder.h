// Gives each planned group its QP and has it coded. Under rate control it keeps a group until its sizes are accepted,
// and codes one that the buffer refuses again, with all that came after it.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "encoder/coding/picture_coder.h"
#include "encoder/lookahead/prefilter.h"
#include "encoder/lookahead/qp_planner.h"
#include "encoder/pipeline/collector.h"
#include "encoder/rate/controller.h"
#include "encoder/rate/lags.h"

namespace warpenc {

class GroupCoder {
 public:
  struct Stages {
    runtime::Stream& lookahead;
    QpPlanner& qp_planner;
    Prefilter& prefilter;
    PictureCoder& coder;
    Collector& collector;
    Outbox& outbox;
  };

  GroupCoder(const Config& config, runtime::Device& device, const Stages& stages);

  // The most frames that it keeps.
  static int capacity(const Config& config);

  [[nodiscard]] int usual_qp_q8(const Group& group) const;

  // Straight from QpPlanner::next.
  void add(Group group);
  // Codes all that it can. With `ended`, returns when every group is accepted.
  void advance(bool ended);
  // After that, on any thread. See PassWriter::commit.
  std::string finish();

 private:
  struct Unsettled {
    Group group;
    PictureCoder::Checkpoint before;
    std::vector<SourceFrame*> unheard;  // Whose estimates are still to come, from the last.
  };

  void queue_kernels(Group& group);
  [[nodiscard]] rate::Age age_of(size_t unsettled) const;
  void hear_next_estimate(size_t unsettled);
  void hear_estimates();
  void code_next(bool ended);
  [[nodiscard]] bool must_settle(bool ended, bool can_code) const;
  void settle_oldest();
  void code_waiting(bool ended);
  void code_ending();

  const Config& config_;
  Stages stages_;
  rate::Lags lags_;
  std::unique_ptr<runtime::Event> planned_;
  std::optional<rate::Controller> controller_;
  std::deque<Group> waiting_;
  std::deque<Unsettled> unsettled_;
  bool refused_ = false;  // The last that was settled.
};

}  // namespace warpenc
