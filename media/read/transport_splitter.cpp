#include "media/read/transport_splitter.h"

#include <algorithm>
#include <utility>

extern "C" {
#include <libavutil/crc.h>
}

namespace warpenc::media {
namespace {

constexpr uint8_t kSyncByte = 0x47;
// Bare, with Blu-ray's time of arrival, and with DVB's error correction.
constexpr std::array kStrides{188, 192, 204};
// A stream that has not started a new unit by then has stopped.
constexpr size_t kMostPacketsToFinish = 2048;
constexpr int kAssociationTable = 0;
constexpr int kMapTable = 2;

int read_bits(std::span<const uint8_t> bytes, size_t at, int count) {
  return (bytes[at] << 8 | bytes[at + 1]) & ((1 << count) - 1);
}

int pid_of(std::span<const uint8_t> packet) { return read_bits(packet, 1, 13); }
bool starts_unit(std::span<const uint8_t> packet) { return (packet[1] & 0x40) != 0; }

std::span<const uint8_t> payload_of(std::span<const uint8_t> packet) {
  const size_t start = (packet[3] & 0x20) != 0 ? 5 + packet[4] : 4;
  return packet.subspan((packet[3] & 0x10) != 0 ? std::min(start, packet.size()) : packet.size());
}

// ISO/IEC 13818-1, 2.4.4.3 and 2.4.4.8. `text` is without its checksum.
std::map<int, int> entries_of(std::span<const uint8_t> text) {
  std::map<int, int> entries;
  if (text[0] == kAssociationTable) {
    for (size_t at = 8; at + 4 <= text.size(); at += 4) entries[read_bits(text, at, 16)] = read_bits(text, at + 2, 13);
    entries.erase(0);  // The network's table.
  } else if (text.size() >= 12) {
    for (size_t at = 12 + read_bits(text, 10, 12); at + 5 <= text.size(); at += 5 + read_bits(text, at + 3, 12))
      entries[read_bits(text, at + 1, 13)] = text[at];
  }
  return entries;
}

}  // namespace

int TransportSplitter::read(uint8_t* data, int size) {
  int done = 0;
  // Once there is something to give, a live stream is not waited for.
  const auto is_at_hand = [&] { return window_.size() - position_ > size_t{3} * kStrides.back(); };
  while (done < size) {
    if (ready_.empty()) {
      if ((done > 0 && !is_at_hand()) || !advance()) break;
      continue;
    }
    const int count = std::min<int>(size - done, kPacketBytes - taken_);
    std::copy_n(ready_.front().begin() + taken_, count, data + done);
    done += count;
    taken_ = (taken_ + count) % kPacketBytes;
    if (taken_ == 0) ready_.pop_front();
  }
  if (done > 0) return done;
  return file_.error < 0 ? file_.error : AVERROR_EOF;
}

bool TransportSplitter::next_section() {
  while (advance()) ready_.clear();
  ready_.clear();
  read_ahead_.insert(read_ahead_.begin(), next_.begin(), next_.end());
  taken_ = 0;
  next_.clear();
  return !read_ahead_.empty();
}

bool TransportSplitter::has_bytes(size_t count) {
  constexpr int kReadBytes = 1 << 16;
  while (window_.size() - position_ < count) {
    window_.erase(window_.begin(), window_.begin() + static_cast<ptrdiff_t>(std::exchange(position_, 0)));
    const size_t kept = window_.size();
    window_.resize(kept + kReadBytes);
    const int read = avio_read_partial(&file_, window_.data() + kept, kReadBytes);
    window_.resize(kept + std::max(read, 0));
    if (read <= 0) return false;
  }
  return true;
}

// A packet is one whose neighbour starts with the sync byte too. To find the way back after damage, it takes two.
bool TransportSplitter::find_packet() {
  const auto syncs = [&](size_t ahead) { return !has_bytes(ahead + 1) || window_[position_ + ahead] == kSyncByte; };
  const auto starts_here = [&](size_t stride) { return syncs(0) && syncs(stride) && syncs(2 * stride); };
  if (stride_ > 0 && has_bytes(kPacketBytes) && syncs(0)) {
    if (syncs(stride_)) return true;
    // The last before damage is whole, unless another starts inside it.
    const auto is_start = [&](int at) { return syncs(at) && syncs(at + stride_) && syncs(at + 2 * stride_); };
    int at = 1;
    while (at < kPacketBytes && !is_start(at)) ++at;
    if (at == kPacketBytes) return true;
    ++position_;
  }
  for (; has_bytes(kPacketBytes); ++position_) {
    const auto* stride = std::ranges::find_if(kStrides, starts_here);
    if (stride == kStrides.end()) continue;
    stride_ = *stride;
    return true;
  }
  return false;
}

// False at the end of the section.
bool TransportSplitter::advance() {
  if (!next_.empty() && (finishing_.empty() || next_.size() >= kMostPacketsToFinish)) return false;
  Bytes packet;
  if (!read_ahead_.empty()) {
    packet = read_ahead_.front();
    read_ahead_.pop_front();
    route(packet);
    return true;
  }
  if (!find_packet()) return false;
  std::copy_n(window_.data() + position_, kPacketBytes, packet.begin());
  const int step = has_bytes(stride_) ? stride_ : kPacketBytes;
  position_ += step;
  route(packet);
  return true;
}

// In a broadcast the tables change in the middle of a frame, whose rest still belongs to the old section.
void TransportSplitter::route(const Bytes& packet) {
  std::set<int> old_streams;
  std::optional<Table> table = next_.empty() ? collect_table(packet) : std::nullopt;
  if (table && note_table(std::move(*table), old_streams)) {
    finishing_ = std::move(old_streams);
    next_ = programmes_->packets;
    for (const auto& [programme, map] : maps_) next_.insert(next_.end(), map.packets.begin(), map.packets.end());
    return;
  }
  if (next_.empty()) return ready_.push_back(packet);
  if (starts_unit(packet)) finishing_.erase(pid_of(packet));
  finishing_.contains(pid_of(packet)) ? ready_.push_back(packet) : next_.push_back(packet);
}

// The table that this packet completes, if that is sound and in force.
std::optional<TransportSplitter::Table> TransportSplitter::collect_table(const Bytes& packet) {
  constexpr size_t kChecksumBytes = 4;
  constexpr size_t kShortestTable = 12;
  const int pid = pid_of(packet);
  const auto is_its_map = [&](const auto& entry) { return entry.second == pid; };
  if (pid != 0 && !(programmes_ && std::ranges::any_of(programmes_->entries, is_its_map))) return std::nullopt;
  std::span<const uint8_t> payload = payload_of(packet);
  if (starts_unit(packet) && !payload.empty()) {
    payload = payload.subspan(std::min<size_t>(1 + payload[0], payload.size()));
    partial_tables_[pid] = {};
  }
  if (!partial_tables_.contains(pid) || payload.empty()) return std::nullopt;
  Table& partial = partial_tables_[pid];
  partial.packets.push_back(packet);
  partial.text.insert(partial.text.end(), payload.begin(), payload.end());
  const size_t size = partial.text.size() < 3 ? SIZE_MAX : 3 + read_bits(partial.text, 1, 12);
  if (partial.text.size() < size) return std::nullopt;
  Table table = std::move(partial_tables_.extract(pid).mapped());
  const std::vector<uint8_t>& text = table.text;
  if (size < kShortestTable || av_crc(av_crc_get_table(AV_CRC_32_IEEE), UINT32_MAX, text.data(), size) != 0)
    return std::nullopt;
  const bool in_force = (text[5] & 1) != 0;
  if (!in_force || text[6] != 0 || text[0] != (pid == 0 ? kAssociationTable : kMapTable)) return std::nullopt;
  table.entries = entries_of(std::span(text).first(size - kChecksumBytes));
  return table;
}

// Whether it differs from the one that it replaces. If so, `old_streams` gets all that were announced until now.
bool TransportSplitter::note_table(Table table, std::set<int>& old_streams) {
  const bool is_map = table.text[0] == kMapTable;
  const int programme = read_bits(table.text, 3, 16);
  const bool changed = is_map ? maps_.contains(programme) && maps_[programme].entries != table.entries
                              : programmes_ && programmes_->entries != table.entries;
  if (changed) {
    for (const auto& [number, map] : maps_) {
      for (const auto& [pid, type] : map.entries) old_streams.insert(pid);
    }
    if (!is_map) maps_.clear();
  }
  (is_map ? maps_[programme] : programmes_.emplace()) = std::move(table);
  return changed;
}

}  // namespace warpenc::media
