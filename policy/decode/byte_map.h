#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <string_view>

#include "policy/decode/decoder.h"

namespace postern::decode {

// A set of byte values, as a table that vector instructions can look up.
class ByteClass {
 public:
  // `ranges` are pairs of first and last. They may hold ASCII only.
  consteval explicit ByteClass(std::string_view ranges) {
    for (size_t at = 0; at < ranges.size(); at += 2) {
      for (int c = static_cast<uint8_t>(ranges[at]); c <= ranges[at + 1]; ++c)
        columns_[c % 16] |= static_cast<uint8_t>(1 << c / 16);
    }
  }

  // Bit N of entry M says whether the byte 16 N + M belongs.
  const uint8_t* columns() const { return columns_; }
  bool has(char c) const { return (columns_[c & 15] >> (static_cast<uint8_t>(c) >> 4) & 1) != 0; }

 private:
  uint8_t columns_[16]{};
};

// Up to eight kinds of two bytes in a row, as tables of their halves. So it has more members than were named.
class PairClass {
 public:
  struct Kind {
    std::string_view first;
    std::string_view second;
  };

  consteval PairClass(std::initializer_list<Kind> kinds) {
    uint8_t bit = 1;
    for (const Kind& kind : kinds) {
      for (const char c : kind.first) add(c, bit, 0);
      for (const char c : kind.second) add(c, bit, 2);
      bit = static_cast<uint8_t>(bit << 1);
    }
  }

  // By the first byte's low half, its high half, and the same of the second.
  const uint8_t* table(size_t which) const { return tables_[which]; }
  constexpr bool has(const char* pair) const { return (kinds_of(pair[0], 0) & kinds_of(pair[1], 2)) != 0; }

 private:
  constexpr void add(char c, uint8_t bit, size_t low) {
    tables_[low][c & 15] |= bit;
    tables_[low + 1][static_cast<uint8_t>(c) >> 4] |= bit;
  }
  constexpr uint8_t kinds_of(char c, size_t low) const {
    return tables_[low][c & 15] & tables_[low + 1][static_cast<uint8_t>(c) >> 4];
  }

  uint8_t tables_[4][16]{};
};

inline constexpr ByteClass kPrintable(" ~\t\n\r\r");

// One bit for each byte of a text: whether it is of some class.
class ByteMap : Pinned {
 public:
  ByteMap(std::string_view text, const ByteClass& members);
  // Whether a member starts there.
  ByteMap(std::string_view text, const PairClass& members);

  // The bits from `at` on: 57 at least, and all 64 if `at` is a multiple of 8. Past the text they are zero.
  uint64_t bits(size_t at) const {
    uint64_t word = 0;
    std::memcpy(&word, reinterpret_cast<const char*>(words_) + at / 8, sizeof word);
    return word >> at % 8;
  }

  template <class Visitor>
  void visit(Visitor at_member) const {
    for (size_t at = 0; at < size_; at += 64) {
      for (uint64_t left = bits(at); left != 0; left &= left - 1) at_member(at + std::countr_zero(left));
    }
  }

  // The next stretch of 16 or more members, from `from` on. It is empty if there is none.
  Span next_stretch(size_t from) const;
  // The same for 32 or more.
  Span next_long_stretch(size_t from) const;
  // The first byte that is no member, from a multiple of 8 on.
  size_t end_of_members(size_t from) const;

 private:
  template <class Class>
  void fill(std::string_view text, const Class& members);
  template <class Lane>
  Span find_stretch(size_t from) const;

  size_t size_;
  uint64_t few_[132];  // enough for 8 KiB
  std::unique_ptr<uint64_t[]> many_;
  uint64_t* words_;
};

// It gives up at once on most texts that are not.
bool is_made_of(std::string_view text, const ByteClass& members);

}  // namespace postern::decode
