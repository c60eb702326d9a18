// Vector prediction, and the motion of skipped and direct macroblocks (clause 8.4.1).
#pragma once

#include "cuda/kernels/h264/frame_job.h"

namespace warpenc::h264 {

// The quadrants that touch a macroblock, then its own.
enum Neighbour : int { kLeftUpper, kLeftLower, kTopLeftHalf, kTopRightHalf, kTopRight, kTopLeft, kOwn };

struct Neighbours {
  Mv mv[2][kOwn];
  Mv predicted[2];  // In a B-frame: for the whole macroblock, and the reference that direct prediction takes.
  Motion inferred;  // What P_Skip or direct prediction gives.
};

struct Abc {
  Mv a, b, c;
};

// Clause 8.4.1.3.2. `own` is the macroblock's four vectors in this list.
WARPENC_FN Abc neighbours_of(const Mv* around, const Mv* own, int shape, int quadrant) {
  // A hexadecimal digit for each quadrant of a narrow partition, and then of a wide one: a Neighbour, or past those.
  const int digit = (quadrant & shape) + ((shape & kColumns) == 0 ? 4 : 0);
  const auto at = [&](int table) {
    const int i = (table >> (4 * digit)) & 15;
    return *(i < kOwn ? around + i : own + (i - kOwn));
  };
  const Mv c = at(0x0046743);
  const Mv d = at(0x0056725);
  return {at(0x1008160), at(0x6027632), c == Mv::absent() ? d : c};
}

// Clause 8.4.1.3.1.
WARPENC_FN Mv median_predictor(const Abc& n, int ref) {
  const int matches = (n.a.ref() == ref) + 2 * (n.b.ref() == ref) + 4 * (n.c.ref() == ref);
  const bool only_a = n.b == Mv::absent() && n.c == Mv::absent();
  Mv result = median(n.a, n.b, n.c);
  if (matches == 2) result = n.b;
  if (matches == 4) result = n.c;
  if (only_a || matches == 1) result = n.a;
  return result.with_ref(ref);
}

// Clause 8.4.1.3.
WARPENC_FN Mv predictor(const Mv* around, const Mv* own, int shape, int quadrant, int ref) {
  const Abc n = neighbours_of(around, own, shape, quadrant);
  const bool first = (quadrant & shape) == 0;
  const Mv favoured = shape == kRows ? (first ? n.b : n.a) : (first ? n.a : n.c);
  const Mv usual = median_predictor(n, ref);
  return (shape == kRows || shape == kColumns) && favoured.ref() == ref ? favoured : usual;
}

// Clause 8.4.1.1.
WARPENC_FN Mv skip_vector(const Mv* around) {
  const Abc n = neighbours_of(around, nullptr, kWhole, 0);
  const Mv zero = Mv::of(0, 0);
  const Mv usual = median_predictor(n, 0);
  return n.a == Mv::absent() || n.b == Mv::absent() || n.a == zero || n.b == zero ? zero : usual;
}

// Clause 8.4.1.2.2. `still` is the quadrant's colZeroFlag.
WARPENC_FN Mv direct_vector(const Neighbours& neighbours, int list, bool still, Mv& predicted) {
  // As the low four bits of a vector, the negative indices are the largest.
  const auto nearest_ref = [](const Abc& n) { return lesser(n.a.bits & 15, lesser(n.b.bits & 15, n.c.bits & 15)); };
  const Abc n = neighbours_of(neighbours.mv[list], nullptr, kWhole, 0);
  const int ref = nearest_ref(n);
  const int other_ref = nearest_ref(neighbours_of(neighbours.mv[1 - list], nullptr, kWhole, 0));
  predicted = median_predictor(n, ref < 8 ? ref : 0);
  Mv result = predicted;
  if (ref == 0 && still) result = Mv::of(0, 0);
  if (ref >= 8) result = other_ref >= 8 ? Mv::of(0, 0) : Mv::unused();
  return result;
}

WARPENC_FN int colocated_still(const FrameJob& job, const MbPlace& mb) {
  return job.type == SliceType::kB ? job.colocated_still[mb.index] : 0;
}

// Where a neighbouring vector lies in the picture's motion, as 8 macroblock + 4 list + quadrant. Negative if it is
// absent. `i` is kOwn list + neighbour.
WARPENC_FN int neighbour_slot(const FrameJob& job, const MbPlace& mb, int i) {
  const int list = i >= kOwn;
  const int which = i - kOwn * list;
  // A hexadecimal digit for each neighbour: its macroblock's column plus one, and its quadrant.
  const int dx = ((0x021100 >> (4 * which)) & 3) - 1;
  const int quadrant = (0x323231 >> (4 * which)) & 3;
  return 8 * neighbour_at(job, mb, dx, which >= kTopLeftHalf) + 4 * list + quadrant;
}

// vector(i) gives each neighbouring vector.
WARPENC_FN void set_neighbours(auto& team, const FrameJob& job, int still, const auto& vector, Neighbours& out) {
  team.each(2 * kOwn, [&](int i) { out.mv[i >= kOwn][i - kOwn * (i >= kOwn)] = vector(i); });
  team.each(8, [&](int i) {
    const int list = i >> 2;
    Mv& inferred = out.inferred.mv[list][i & 3];
    if (job.type == SliceType::kB) {
      Mv predicted{};
      inferred = direct_vector(out, list, has_bit(still, i & 3), predicted);
      if (i % 4 == 0) out.predicted[list] = predicted;
    } else {
      inferred = list == 0 ? skip_vector(out.mv[0]) : Mv::unused();
    }
  });
}

WARPENC_FN void load_neighbours(auto& team, const FrameJob& job, const Motion* field, const MbPlace& mb, int still,
                                Neighbours& out) {
  const auto vector = [&](int i) {
    const int slot = neighbour_slot(job, mb, i);
    return slot < 0 ? Mv::absent() : field[slot >> 3].mv[(slot >> 2) & 1][slot & 3];
  };
  set_neighbours(team, job, still, vector, out);
}

// The cheapest way to send a macroblock's motion.
struct Labelling {
  bool inferred;  // It is what skipping gives.
  int shape;
  int direct_quadrants;
  bool sent;     // This lane's vector is: it is used, not direct, and its partition's first.
  Mv predictor;  // For a vector that is sent.
};

// Labels four macroblocks' motion at once. A lane takes one vector: 8 candidate + 4 list + quadrant.
WARPENC_FN Lanes<Labelling> label(auto& team, const FrameJob& job, const Neighbours& neighbours,
                                  const auto& candidate) {
  const auto vector = [&](int lane) { return candidate(lane >> 3).mv[(lane >> 2) & 1][lane & 3]; };
  const uint32_t not_inferred =
      team.ballot([&](int lane) { return vector(lane) != neighbours.inferred.mv[(lane >> 2) & 1][lane & 3]; });
  const uint32_t columns_differ = team.ballot([&](int lane) { return vector(lane) != vector(lane ^ 1); });
  const uint32_t rows_differ = team.ballot([&](int lane) { return vector(lane) != vector(lane ^ 2); });
  return team.map([&](int lane) {
    const int list = (lane >> 2) & 1;
    const int other = byte_of(not_inferred, lane >> 3);
    Labelling result{};
    result.inferred = other == 0;
    result.shape = (byte_of(columns_differ, lane >> 3) != 0) | (byte_of(rows_differ, lane >> 3) != 0) << 1;
    const bool may_be_direct = job.type == SliceType::kB && (result.inferred || result.shape == kQuarters);
    result.direct_quadrants = may_be_direct ? ~(other | other >> 4) & 15 : 0;
    result.sent = vector(lane).used() && !has_bit(result.direct_quadrants, lane & 3) && (lane & 3 & ~result.shape) == 0;
    if (result.sent) {
      result.predictor =
          predictor(neighbours.mv[list], candidate(lane >> 3).mv[list], result.shape, lane & 3, vector(lane).ref());
    }
    return result;
  });
}

WARPENC_FN int ref_bits(const FrameJob& job, int list, int ref) {
  return job.ref_count[list] > 1 ? 6 + job.model.ref * ref + (ref > 0 ? 16 : 0) : 0;
}

WARPENC_FN int type_bits(const FrameJob& job, int shape) {
  const CostModel& model = job.model;
  const int parts = shape == kWhole ? 1 : shape == kQuarters ? 4 : 2;
  return (shape == kWhole      ? model.whole
          : shape == kQuarters ? model.quarters
                               : model.halves) +
         (job.type == SliceType::kB ? parts * model.b_type : 0);
}

struct Header {
  int bits;  // If the macroblock is not skipped.
  bool inferred;
};

// Every lane gets its candidate's header.
WARPENC_FN Lanes<Header> headers_of(auto& team, const FrameJob& job, const Neighbours& neighbours,
                                    const Motion* candidates) {
  const auto labels = label(team, job, neighbours, [&](int i) -> const Motion& { return candidates[i]; });
  auto bits = team.map([&](int lane) {
    const Labelling& own = labels[lane];
    const int list = (lane >> 2) & 1;
    const int quadrant = lane & 3;
    const Motion& motion = candidates[lane >> 3];
    const Mv vector = motion.mv[list][quadrant];
    const int sent = vector_bits(vector, own.predictor) + ref_bits(job, list, vector.ref()) +
                     list * motion.mv[0][quadrant].used() * job.model.bi;
    const int saved = (1 - list) * has_bit(own.direct_quadrants, quadrant) * job.model.b_type;
    return own.sent ? sent : -saved;
  });
  team.sum_across(bits, within(8));
  return team.map([&](int lane) {
    const Labelling& own = labels[lane];
    return Header{own.direct_quadrants == 15 ? job.model.direct : bits[lane] + type_bits(job, own.shape), own.inferred};
  });
}

// A mode's whole cost also says, in its lowest bit, whether a residual is part of it. So ties go to the one without.
constexpr int as_uncoded(int cost) { return cost & ~1; }
constexpr int as_coded(int cost) { return cost | 1; }
constexpr bool has_residual(int total) { return (total & 1) != 0; }

WARPENC_FN int total_cost(const CostModel& model, const Header& header, const ResidualCosts& costs, int skip_bias = 0) {
  const int uncoded = costs.uncoded + model.lambda * (header.inferred ? model.skip + skip_bias : header.bits);
  return lesser(as_uncoded(uncoded), as_coded(costs.coded + model.lambda * header.bits));
}

}  // namespace warpenc::h264
