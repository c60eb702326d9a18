#include "encoder/base/bit_writer.h"

#include <gtest/gtest.h>

#include <bitset>
#include <string>

#include "tests/support/random.h"

namespace warpenc {
namespace {

std::string digits_of(BitWriter out) {
  const size_t count = out.bit_count();
  out.align_with_zeros();
  std::string digits;
  for (const uint8_t byte : out.bytes()) digits += std::bitset<8>(byte).to_string();
  return digits.substr(0, count);
}

TEST(BitWriter, JoinsFieldsOfAnyLength) {
  test::Random random(1);
  BitWriter out;
  std::string expected;
  for (int i = 0; i < 2000; ++i) {
    const int count = random.between(0, 32);
    const auto value = static_cast<uint32_t>(uint64_t{test::hash(1, i, 0)} >> (32 - count));
    out.put_bits(value, count);
    expected += std::bitset<32>(value).to_string().substr(32 - count);
  }
  EXPECT_EQ(digits_of(out), expected);
}

TEST(BitWriter, WritesExpGolombCodes) {
  BitWriter out;
  for (const uint32_t value : {0, 1, 2, 7}) out.put_ue(value);
  EXPECT_EQ(digits_of(out), std::string("1") + "010" + "011" + "0001000");
  out.clear();
  for (const int32_t value : {0, 1, -1, 2}) out.put_se(value);
  EXPECT_EQ(digits_of(out), std::string("1") + "010" + "011" + "00100");
  out.clear();
  out.put_ue(UINT32_MAX - 1);
  EXPECT_EQ(digits_of(out), std::string(31, '0') + std::string(32, '1'));
}

TEST(BitWriter, PadsOnlyWhereNotAligned) {
  BitWriter out;
  out.put_flag(false);
  out.align_with_ones();
  out.align_with_ones();
  out.put_trailing_bits();
  EXPECT_EQ(digits_of(out), "0111111110000000");
}

}  // namespace
}  // namespace warpenc
