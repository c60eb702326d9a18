// The QP for a group that has been refused. It rises with each refusal, so the retries come to an end.
#pragma once

#include "encoder/rate/outlook.h"

namespace warpenc::rate {

class Retry {
 public:
  void refuse(const Attempt& attempt);

  [[nodiscard]] bool is_active() const { return refusals_ > 0; }
  // Nothing is left but to skip every macroblock.
  [[nodiscard]] bool is_last_resort() const;

  // `wanted` is what the other policies ask for, now that they know the size that was refused.
  [[nodiscard]] double qp(const Outlook& outlook, double wanted) const;

  // Those of `limits` that a retry is still held to.
  [[nodiscard]] Limits relaxed(const Outlook& outlook, Limits limits) const;

 private:
  int refusals_ = 0;
  double refused_qp_ = 0;
  double refused_surprise_ = 0;
};

}  // namespace warpenc::rate
