// Finds slices that keep to `slice-max-size`. Their borders change prediction, so they must be known before a picture's
// kernels run, but their sizes are known only after entropy coding. So a picture is coded in rounds: each measures its
// macroblocks, and where a slice was too large the next has it cut by those sizes.
#pragma once

#include <utility>
#include <vector>

#include "encoder/config/config.h"

namespace warpenc {

class Slicing {
 public:
  // The first macroblock of each slice, and then the picture's end. A slice is whole rows, or a piece of one.
  using Borders = std::vector<int>;

  // What the picture's writer finds in a round.
  struct Sizes {
    std::vector<int> slice_bytes;
    std::vector<int> mb_bits;
  };

  // Those that `slices` asks for. Every round keeps them.
  static Borders fixed_borders(const Config& config) { return even_borders(config, config.slices); }
  static Borders even_borders(const Config& config, int slices);

  // With an empty `guess`, the first round has only those.
  Slicing(const Config& config, Borders guess);

  [[nodiscard]] const Borders& borders() const { return borders_; }
  // Fills in the first macroblock of each macroblock's slice.
  void map(int* starts) const;
  void measure(Sizes sizes) { sizes_ = std::move(sizes); }

  // Ends a round. False where the picture must be coded again, with new borders. Only the first round may join slices,
  // so the rounds come to an end.
  bool settle();

  // After a round: the borders for a picture like this one.
  [[nodiscard]] const Borders& advice() const { return advice_; }

 private:
  const Config& config_;
  Borders borders_;
  Borders advice_;
  Sizes sizes_;
  bool is_first_round_ = true;
};

}  // namespace warpenc
