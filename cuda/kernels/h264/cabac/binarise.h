// Turns a picture's records into CABAC's bins, which leaves the host only the arithmetic coder, and half of its time.
//
// A team takes a *stretch* of a row, with a lane for each macroblock. The bins go behind the records: a Stretch for
// each in raster order, and then their bins in any order. If they do not fit, or I_PCM interrupts them, the host gets
// the records and binarises them itself, with the same code.
#pragma once

#include "cuda/kernels/core/deliver.h"
#include "cuda/kernels/h264/cabac/macroblock.h"

namespace warpenc::h264 {

struct Stretch {
  uint32_t offset;  // In bytes, from the first Stretch.
  uint32_t entries;
  uint32_t bins;
};

// The first lane stands for the macroblock before.
constexpr int stretches_in_row(int mb_width) { return divide_up(mb_width, kLanes - 1); }

struct BinCounter {
  int entries = 0;
  int further = 0;

  constexpr void put(Bin /*bin*/) { ++entries; }
  constexpr void put_if(bool sent, Bin /*bin*/) { entries += sent; }
  constexpr void put_copies(Bin /*bin*/, int count) { entries += count; }
  constexpr void put_run(const Bin* /*table*/, int count) { entries += count; }
  constexpr void count_further(int bins) { further += bins; }
};

struct BinWriter {
  Bin* next;

  WARPENC_FN void put(Bin bin) { *next++ = bin; }
  WARPENC_FN void put_if(bool sent, Bin bin) {
    if (sent) put(bin);
  }
  WARPENC_FN void put_copies(Bin bin, int count) {
    put_fours(count, [&](int /*i*/) { return bin; });
  }
  WARPENC_FN void put_run(const Bin* table, int count) {
    put_fours(count, [&](int i) { return table[i]; });
  }
  static constexpr void count_further(int /*bins*/) {}

  // A lane stalls at each store until its load is back, so four loads go first.
  WARPENC_FN void put_fours(int count, const auto& bin_at) {
    WARPENC_NO_UNROLL
    for (int first = 0; first < count; first += 4) {
      const Bin four[] = {bin_at(first), bin_at(first + 1), bin_at(first + 2), bin_at(first + 3)};
      WARPENC_UNROLL
      for (int i = 0; i < 4; ++i) put_if(first + i < count, four[i]);
    }
  }
};

struct Binarise {
  static constexpr const char* kName = "binarise";
  static constexpr int kConvoy = 2;  // A picture has few teams, and they should spread over the whole GPU.

  struct Job {
    uint8_t* records;
    uint32_t device_bytes;  // The sizes of that buffer, and of the host's.
    uint32_t host_bytes;
    int mb_width;
    int mb_height;
    int slices;
    int depth;
    SliceSyntax syntax;

    [[nodiscard]] constexpr int stretches() const { return mb_height * stretches_in_row(mb_width); }
    [[nodiscard]] WARPENC_FN PictureRecord& picture() const { return *reinterpret_cast<PictureRecord*>(records); }
    [[nodiscard]] WARPENC_FN uint32_t start_of_bins() const {
      return first_record_offset(mb_width * mb_height) + picture().size;
    }
  };

  // By lane.
  struct Scratch {
    CabacNeighbour own[kLanes];
    CabacNeighbour top[kLanes];
    uint8_t qps[kLanes];
  };

  static constexpr int teams(const Job& job) { return job.stretches(); }

  static WARPENC_FN bool sends_qp(const MacroblockRow& mbs, int mb) {
    return !mbs.skipped(mb) && mbs.at(mb).has_residual();
  }

  // For each lane, the change that its macroblock sends. The slice begins at `start`, and the lanes at `first`.
  static WARPENC_FN Lanes<int> qp_deltas(auto& team, Scratch& scratch, const Job& job, int start, int first,
                                         int count) {
    const MacroblockRow mbs(job.records, job.mb_width, 0);
    const uint32_t senders =
        team.ballot([&](int lane) { return lane < count && first + lane >= start && sends_qp(mbs, first + lane); });
    if (senders == 0) return {};
    team.each([&](int lane) { scratch.qps[lane] = has_bit(senders, lane) ? mbs.at(first + lane).head().qp : 0; });
    const int last = last_before(team, start, first, [&](int mb) { return sends_qp(mbs, mb); });
    const int before =
        last >= 0 ? mbs.at(last).head().qp : slice_qp(job.picture().qp_sum, job.mb_width * job.mb_height);
    return team.map([&](int lane) {
      const uint32_t earlier = senders & bits_below(lane);
      const int previous = earlier == 0 ? before : scratch.qps[highest_bit(earlier)];
      return has_bit(senders, lane) ? qp_delta(previous, scratch.qps[lane], job.depth) : 0;
    });
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    PictureRecord& picture = job.picture();
    const auto give_up = [&] { team.once([&] { picture.lacks_bins = true; }); };
    const uint32_t start_of_bins = job.start_of_bins();
    const int room =
        lesser(static_cast<int>(job.device_bytes - start_of_bins), static_cast<int>(job.host_bytes - sizeof picture));
    // Where records are this large, bins are larger still.
    if (picture.size > static_cast<uint32_t>(room)) return give_up();

    const int in_row = stretches_in_row(job.mb_width);
    const int y = index / in_row;
    const int x = job.mb_width * (index % in_row) / in_row - 1;
    const int count = job.mb_width * (index % in_row + 1) / in_row - x;
    const int top_row = first_row_of_slice(y * job.slices / job.mb_height, job.slices, job.mb_height);
    const MacroblockRow row(job.records, job.mb_width, y);
    const auto is_own = [&](int lane) { return lane > 0 && lane < count; };
    if (team.ballot([&](int lane) {
          return is_own(lane) && !row.skipped(x + lane) && row.at(x + lane).type() == MbType::kPcm;
        }) != 0)
      return give_up();

    team.each(count, [&](int lane) {
      const auto neighbour = [&](bool exists, int at) {
        if (!exists) return CabacNeighbour::of_outside();
        return row.skipped(at) ? CabacNeighbour{} : CabacNeighbour::of(row.at(at), job.syntax.type);
      };
      scratch.own[lane] = neighbour(x + lane >= 0, x + lane);
      scratch.top[lane] = neighbour(lane > 0 && y > top_row, x + lane - job.mb_width);
    });
    const Lanes<int> deltas = qp_deltas(team, scratch, job, top_row * job.mb_width, y * job.mb_width + x, count);
    const uint32_t changes = team.ballot([&](int lane) { return deltas[lane] != 0; });
    const auto put_all = [&](int lane, auto bins) {
      if (!is_own(lane)) return bins;
      const CabacNeighbours near{scratch.own[lane - 1], scratch.top[lane], scratch.own[lane]};
      const bool skipped = near.own.not_skipped == 0;
      bins.put_if(x + lane > 0 || y > top_row, {ctx::kTerminate, false});  // The end_of_slice_flag of the one before.
      bins.put_if(job.syntax.type != SliceType::kI,
                  {skip_context(job.syntax.type) + near.left.not_skipped + near.top.not_skipped, skipped});
      if (!skipped)
        put_macroblock(job.syntax, row.at(x + lane), near, {deltas[lane], has_bit(changes, lane - 1)}, bins);
      return bins;
    };

    const auto counts = team.map([&](int lane) { return put_all(lane, BinCounter()); });
    const uint32_t entries = team.sum([&](int lane) { return counts[lane].entries; });
    const uint32_t bins = entries + team.sum([&](int lane) { return counts[lane].further; });
    const uint32_t bytes = round_up(static_cast<int>(entries * sizeof(Bin)), 4);
    Lanes<uint32_t> taken{};
    team.each(1, [&](int lane) { taken[lane] = atomic_add(&picture.bin_bytes, bytes); });
    const uint32_t offset = job.stretches() * sizeof(Stretch) + team.get(taken, 0);
    if (offset + bytes > static_cast<uint32_t>(room)) return give_up();

    uint8_t* area = job.records + start_of_bins;
    auto before = team.map([&](int lane) { return counts[lane].entries; });
    team.prefix_sum(before, kLanes);
    team.each([&](int lane) {
      if (lane == 0) store(area + index * sizeof(Stretch), Stretch{offset, entries, bins});
      put_all(lane, BinWriter{reinterpret_cast<Bin*>(area + offset) + before[lane]});
    });
  }
};

// Hands over the bins, behind the PictureRecord, or else the records.
struct DeliverBins {
  static constexpr const char* kName = Deliver::kName;
  using Scratch = NoScratch;
  struct Job {
    Binarise::Job made;
    Deliver::Job records;
  };

  static constexpr int teams(const Job& job) { return Deliver::teams(job.records); }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const PictureRecord& picture = job.made.picture();
    if (!picture.has_bins()) return Deliver::run(team, scratch, job.records, index);
    auto* to = static_cast<uint8_t*>(job.records.to);
    if (index == 0) team.once([&] { store(to, picture); });
    const Deliver::Job bins{to + sizeof picture, job.made.records + job.made.start_of_bins(), job.records.room,
                            job.made.stretches() * sizeof(Stretch), &picture.bin_bytes};
    Deliver::run(team, scratch, bins, index);
  }
};

}  // namespace warpenc::h264
