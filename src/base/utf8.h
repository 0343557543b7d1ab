#pragma once

#include <cstring>
#include <string>
#include <string_view>

namespace warpglass::base {

// Whatever the program's locale. Python keeps a file name's stray bytes as U+DC80 to U+DCFF, and
// they become those bytes again.
inline void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80 || (code >= 0xdc80 && code <= 0xdcff)) {
    text += static_cast<char>(code);
    return;
  }
  if (code > 0x10ffff) code = 0xfffd;
  int more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(0xff80 >> more | code >> (6 * more));
  while (more-- > 0) text += static_cast<char>(0x80 | (code >> (6 * more) & 0x3f));
}

// From code points of 1, 2 or 4 bytes each.
inline std::string to_utf8(std::string_view letters, std::size_t letter_size) {
  std::string text;
  for (std::size_t at = 0; at + letter_size <= letters.size(); at += letter_size) {
    char32_t code = 0;
    std::memcpy(&code, &letters[at], letter_size);
    append_utf8(text, code);
  }
  return text;
}

}  // namespace warpglass::base
