#include "encoder/settings/value.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <numeric>

namespace warpenc::settings {
namespace {

constexpr int kMaxInt = std::numeric_limits<int>::max();

// Large enough to turn 23.976023976 back into 24000/1001, and small enough to stop there.
constexpr int64_t kDecimalTermLimit = 10'000'000;

Rational lowest_terms(int64_t num, int64_t den) {
  const int64_t divisor = std::gcd(num, den);
  return {num / divisor, den / divisor};
}

bool all_digits(std::string_view text) { return text.find_first_not_of("0123456789") == std::string_view::npos; }

}  // namespace

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(a, b, {}, lower, lower);
}

bool read_switch(std::string_view text) {
  if (const auto on = find_name<bool>(text, {{"1", true}, {"on", true}, {"true", true}, {"yes", true}})) return *on;
  return read_name<bool>(text, {{"0", false}, {"off", false}, {"false", false}, {"no", false}});
}

int read_integer(std::string_view text, int low, int high, Names<int> names) {
  if (const auto named = find_name(text, names)) return *named;
  int value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || stop != text.end() || value < low || value > high) throw BadValue();
  return value;
}

Rational read_decimal(std::string_view text) {
  const auto [whole, fraction] = split(text, ".").value_or(std::pair{text, std::string_view()});
  if (!all_digits(whole) || !all_digits(fraction) || (whole.empty() && fraction.empty())) throw BadValue();
  int64_t num = whole.empty() ? 0 : read_integer(whole, 0, kMaxInt);
  int64_t den = 1;
  for (const char digit : fraction.substr(0, 9)) {  // 2^31 * 10^9 fits in 63 bits.
    num = num * 10 + (digit - '0');
    den *= 10;
  }
  return lowest_terms(num, den);
}

int read_q8(std::string_view text, int low, int high) {
  const auto [num, den] = read_decimal(text);
  if (num < low * den || num > high * den) throw BadValue();
  return static_cast<int>((num * 256 + den / 2) / den);
}

Rational read_ratio(std::string_view text) {
  if (const auto terms = split(text, "/:")) {
    return lowest_terms(read_integer(terms->first, 1, kMaxInt), read_integer(terms->second, 1, kMaxInt));
  }
  const Rational ratio = approximate(read_decimal(text), kDecimalTermLimit);
  if (ratio.num == 0 || ratio.den == 0) throw BadValue();
  return ratio;
}

std::optional<std::pair<std::string_view, std::string_view>> split(std::string_view text, std::string_view separators) {
  const size_t at = text.find_first_of(separators);
  if (at == std::string_view::npos) return std::nullopt;
  return std::pair{text.substr(0, at), text.substr(at + 1)};
}

}  // namespace warpenc::settings
