// Gives each planned group its QP and has it coded. Under rate control it keeps a group until its sizes are accepted,
// and codes one that the buffer refuses again, with all that came after it.
#pragma once

#include <deque>
#include <optional>

#include "encoder/coding/picture_coder.h"
#include "encoder/lookahead/prefilter.h"
#include "encoder/lookahead/qp_planner.h"
#include "encoder/pipeline/outbox.h"
#include "encoder/rate/controller.h"
#include "encoder/rate/lags.h"

namespace warpenc {

class GroupCoder {
 public:
  struct Stages {
    Monitor& monitor;
    runtime::Queue& lookahead;
    QpPlanner& qp_planner;
    Prefilter& prefilter;
    PictureCoder& coder;
    Outbox& outbox;
  };

  GroupCoder(const Config& config, const Stages& stages);

  // The most frames that it keeps.
  static int capacity(const Config& config);
  // The most groups whose references it keeps, beyond those that the next picture could name.
  static int kept_groups(const Config& config);

  [[nodiscard]] int usual_qp_q8(const Group& group) const;

  // Straight from QpPlanner::next.
  Task<> add(Group group);
  // Codes all that it can. With `ended`, returns when every group is accepted.
  Task<> advance(bool ended);
  // After that, on any thread. See PassWriter::commit.
  std::string finish();

 private:
  struct Unsettled {
    Group group;
    PictureCoder::Checkpoint before;
    std::vector<SourceFrame*> unheard;  // Whose estimates are still to come, from the last.
    bool is_noisy;
  };

  auto room();
  void queue_kernels(Group& group);
  [[nodiscard]] rate::Age age_of(size_t unsettled) const;
  Task<> hear_next_estimate(size_t unsettled);
  Task<> hear_estimates();
  Task<> code_next(bool ended);
  [[nodiscard]] bool must_settle(bool ended, bool can_code) const;
  Task<> settle_oldest();
  Task<> code_waiting(bool ended);
  Task<> code_ending();

  const Config& config_;
  Stages stages_;
  rate::Lags lags_;
  std::optional<rate::Controller> controller_;
  std::deque<Group> waiting_;
  std::deque<Unsettled> unsettled_;
  bool refused_ = false;  // The last that was settled.
};

}  // namespace warpenc
