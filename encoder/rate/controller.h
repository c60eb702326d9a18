// Rate control's books: the groups that wait for a QP, those on their way, and all that is settled.
//
// Its choices depend on what it has been told and in which order, so the caller must tell it by counts of groups, and
// never by what happens to be ready.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "encoder/rate/choice.h"

namespace warpenc::rate {

struct Decision {
  double qp = 0;
  bool may_exceed = false;  // Whether what it asks beyond the highest QP is to be had by dropping residual.
  bool bare = false;        // Nothing else has fitted the buffer.
  double most_bits = std::numeric_limits<double>::infinity();      // For the whole group, whatever the buffer holds.
  double hopeless_bits = std::numeric_limits<double>::infinity();  // An estimate that is sure to break a limit.
};

class Controller {
 public:
  explicit Controller(const Config& config);

  // Stands for the QP of groups that have none yet.
  [[nodiscard]] double usual_qp() const { return usual_qp_; }

  void add(GroupForecast group);
  [[nodiscard]] const GroupForecast& next() const { return waiting_.front(); }

  // Both are for the next group, and the second sends it on its way. `ended` says that no more will be added.
  [[nodiscard]] Decision propose(bool ended) const;
  Decision decide(bool ended);

  // Groups on their way count from the oldest. Frames are heard from in the order of their forecasts.
  void hear_estimate(size_t group, double bits) { pending_[group].estimates.push_back(bits); }

  // Whether what has been heard says that one of them is too large. Any more would then be coded in vain.
  [[nodiscard]] bool expects_refusal() const;

  // Both take the true bits of the oldest, in display order. After a refusal, all groups on their way wait again.
  void accept(const std::vector<double>& sizes, double level);
  void refuse(const std::vector<double>& sizes);

  // After the last group is accepted. See PassWriter::commit.
  std::string finish();

 private:
  Attempt& oldest_with(const std::vector<double>& sizes);
  void record(const Attempt& attempt);

  const Config& config_;
  std::optional<FirstPass> first_pass_;
  std::optional<PassWriter> writer_;
  Account settled_;
  std::vector<Attempt> pending_;
  std::vector<GroupForecast> waiting_;
  int refusals_ = 0;  // Of the oldest group that is not yet accepted.
  double refused_qp_ = 0;
  double refused_limit_ = 0;
  double usual_qp_;
  // Noise costs nothing above some QP and very much below it, which no scaling of a forecast can follow. So noisy
  // pictures keep above the QP at which one far passed its forecast.
  double cliff_qp_ = 0;
};

}  // namespace warpenc::rate
