// Reads the text of a setting. Integers only, so that neither the locale nor libm can change a result.
#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>

#include "encoder/config/config.h"

namespace warpenc::settings {

// Thrown by the readers below. Whoever knows the key adds the value and what is allowed.
class BadValue : public std::exception {
 public:
  explicit BadValue(const char* reason = "is not allowed") : reason_(reason) {}
  [[nodiscard]] const char* what() const noexcept override { return reason_; }

 private:
  const char* reason_;
};

// A value that only the named codec has.
struct ForeignValue : std::exception {
  explicit ForeignValue(const char* owner) : codec(owner) {}
  const char* codec;
};

template <typename T>
using Names = std::initializer_list<std::pair<std::string_view, T>>;

bool equal_ignoring_case(std::string_view a, std::string_view b);

template <typename T>
std::optional<T> find_name(std::string_view text, Names<T> names) {
  for (const auto& [name, value] : names) {
    if (equal_ignoring_case(text, name)) return value;
  }
  return std::nullopt;
}

template <typename T>
T read_name(std::string_view text, Names<T> names) {
  if (const auto value = find_name(text, names)) return *value;
  throw BadValue();
}

bool is_among(std::string_view key, const auto& names) { return std::ranges::find(names, key) != names.end(); }

bool read_switch(std::string_view text);

// An integer from `low` to `high`, or one of the names.
int read_integer(std::string_view text, int low, int high, Names<int> names = {});

// Digits with an optional point, in lowest terms. Digits past the ninth decimal place are dropped.
Rational read_decimal(std::string_view text);

// A decimal from `low` to `high`, rounded to 1/256.
int read_q8(std::string_view text, int low, int high);

// N/D, N:D or a decimal: above zero, in lowest terms, with both terms below 2^31.
Rational read_ratio(std::string_view text);

// The text on each side of the first of the separators.
std::optional<std::pair<std::string_view, std::string_view>> split(std::string_view text, std::string_view separators);

}  // namespace warpenc::settings
