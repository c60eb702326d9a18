// Cuts an MPEG transport stream wherever its tables announce other streams, as where two recordings were joined.
//
// libavformat holds back the last frames of a stream that ends in mid-file, and does not notice when a stream's number
// is given to another codec. Neither happens if each section is read as a file of its own.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "media/base/libav.h"

namespace warpenc::media {

class TransportSplitter {
 public:
  explicit TransportSplitter(AVIOContext& file) : file_(file) {}

  // As libav's read callbacks do. AVERROR_EOF ends the section.
  int read(uint8_t* data, int size);

  // Passes over what is left of this one. False at the end of the file.
  bool next_section();

 private:
  static constexpr int kPacketBytes = 188;
  using Bytes = std::array<uint8_t, kPacketBytes>;

  // The program association table, or one programme's map.
  struct Table {
    std::vector<Bytes> packets;
    std::vector<uint8_t> text;
    std::map<int, int> entries;  // Each programme's PID, or each PID's stream type.
  };

  bool has_bytes(size_t count);
  bool find_packet();
  bool advance();
  void route(const Bytes& packet);
  std::optional<Table> collect_table(const Bytes& packet);
  bool note_table(Table table, std::set<int>& old_streams);

  AVIOContext& file_;
  std::vector<uint8_t> window_;
  size_t position_ = 0;  // In the window.
  int stride_ = 0;       // From one packet to the next, or 0 while that is being searched for.

  std::map<int, Table> partial_tables_;  // By PID.
  std::optional<Table> programmes_;
  std::map<int, Table> maps_;  // By programme.

  std::deque<Bytes> ready_;
  size_t taken_ = 0;              // Of the first that is ready.
  std::vector<Bytes> next_;       // The start of the next section. Empty until the tables change.
  std::deque<Bytes> read_ahead_;  // That start, once its turn has come. It may hold further changes.
  std::set<int> finishing_;       // The streams whose last unit of this section may still go on.
};

}  // namespace warpenc::media
