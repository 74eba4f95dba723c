// Small helpers for building messages.
#pragma once
#include <string>
#include <string_view>
#include <type_traits>

namespace sparsec {

/// The parts side by side: concat("row ", 3) is "row 3".
template <class... Parts> std::string concat(const Parts&... parts) {
  std::string text;
  auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part> && !std::is_same_v<Part, char>) text += std::to_string(part);
    else text += part;
  };
  (append(parts), ...);
  return text;
}

/// `spell(item)` for each item, with `separator` between.
template <class Items, class Spell> std::string join(const Items& items, std::string_view separator, Spell spell) {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!first) text += separator;
    text += concat(spell(item));
    first = false;
  }
  return text;
}

template <class Items> std::string join(const Items& items, std::string_view separator) {
  return join(items, separator, [](const auto& item) { return item; });
}

/// Whether a byte of UTF-8 belongs to the character before it, and so starts no column.
constexpr bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

} // namespace sparsec
