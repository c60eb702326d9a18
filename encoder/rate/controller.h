// Rate control: chooses one QP for each group of pictures, from a bitrate or a decoder's buffer.
//
// The model. The lookahead's costs give each frame a forecast: a curve of its bits over the QP (forecast.h). An Account
// learns how far the forecasts are off, and knows the debt, which is the bits spent beyond the bitrate, and the
// buffer's level (account.h). Every policy asks the same question of those: the lowest QP at which some groups fit some
// bits.
//
// The policies, in the order in which they have their say:
//
//   quality.h, or steering.h    the QP that the user's CRF or bitrate asks for
//   ending.h                    in its place for the last groups, so that the stream lands on the bitrate
//   buffer_guard.h              raises it until the forecasts fit the buffer
//   noise_guard.h, cliff.h      raises it to keep noise from being coded by surprise
//   retry.h                     raises it after a refusal
//   limits.h, allowance.h       the sizes at which the group is refused in turn
//
// Forecasts only steer. What is promised, the buffer and the allowance, is kept by measuring: no packet leaves before
// its group's true size is accepted, and a group that is refused is coded again with all that came after it.
//
// The GPU is busy only with many groups in flight, so a QP is chosen before the sizes of the last few are known. Until
// then they count by the kernels' estimates, or by their forecasts. The output must not depend on timing, so the caller
// tells the controller of each by counts of groups (lags.h), never by what happens to be ready. And only sums,
// products, quotients and square roots of doubles are used, which round alike on every machine.
#pragma once

#include <optional>
#include <vector>

#include "encoder/rate/ending.h"
#include "encoder/rate/noise_guard.h"
#include "encoder/rate/retry.h"

namespace warpenc::rate {

struct Decision {
  double qp = 0;
  bool may_exceed = false;  // Whether what it asks beyond the highest QP is to be had by dropping residual.
  bool blank = false;       // Nothing else has fitted the buffer.
  Limits limits{};
  double hopeless_bits = Limits::kNone;  // An estimate that is sure to break a limit or the buffer.
};

// Of a group that was coded.
struct Verdict {
  bool accepted = true;
  std::vector<double> sizes;  // In bits without filler, and in display order.
  double filler = 0;
  double level = 0;  // Of the buffer, just after the last picture.
};

class Controller {
 public:
  explicit Controller(const Config& config);

  // Stands for the QP of groups that have none yet.
  [[nodiscard]] double usual_qp() const { return usual_qp_; }

  void add(GroupForecast group);
  [[nodiscard]] const GroupForecast& next() const { return books_.waiting.front(); }

  // Both are for the next group, and the second puts it in flight. `ended` says that no more will be added.
  [[nodiscard]] Decision propose(bool ended) const;
  Decision decide(bool ended);

  // Groups in flight count from the oldest. Frames are heard from in the order of their forecasts.
  void hear_estimate(size_t group, double bits) { in_flight_[group].estimates.push_back(bits); }
  // Whether what has been heard says that one of them is too large, or in noise may be. Any more would then be coded in
  // vain.
  [[nodiscard]] bool expects_refusal() const;

  // Of the oldest group in flight. After a refusal, all of them wait again.
  void settle(const Verdict& verdict);

  [[nodiscard]] int64_t settled_bitrate() const { return books_.settled.bitrate(); }

  // The first is for when no more groups will be added, and none is in flight. The second is for when all are accepted.
  // If it returns true, those that were waiting at the first wait again, and their packets are to be dropped.
  void begin_ending();
  bool repeat_ending();

  // After the last group is accepted. See PassWriter::commit.
  std::string finish();

 private:
  // What a repeat of the ending goes back to.
  struct Books {
    Account settled;
    std::vector<GroupForecast> waiting{};
  };

  [[nodiscard]] Outlook outlook_from(const Account& account, bool ended) const;
  [[nodiscard]] double wanted_qp(const Outlook& outlook) const;
  [[nodiscard]] double guarded_qp(const Outlook& outlook, const Retry& retry, double qp) const;
  void accept(const Attempt& attempt, const Verdict& verdict);
  void refuse(Attempt& attempt);

  const Config& config_;
  std::optional<FirstPass> first_pass_;
  std::optional<PassWriter> writer_;
  Books books_;
  std::vector<Attempt> in_flight_;
  Retry retry_;  // Of the oldest group that is not yet accepted.
  double usual_qp_;
  std::optional<Ending> ending_;
  std::optional<Books> before_ending_;
};

}  // namespace warpenc::rate
