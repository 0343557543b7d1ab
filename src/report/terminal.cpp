#include "report/terminal.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <clocale>
#include <cwchar>

#include "base/environment.h"
#include "base/text.h"

namespace warpglass::report {
namespace {

constexpr std::size_t kNarrowest = 60;
constexpr std::size_t kWidest = 160;
constexpr std::string_view kEllipsis = "...";

struct Character {
  std::string_view bytes;
  int width = -1;  // Negative where it must not be printed.
};

bool reorders_text(wchar_t code) {
  return code == 0x61c || code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {text.substr(0, 1), lead >= ' ' && lead != 0x7f ? 1 : -1};
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (utf8 == nullptr) return {text.substr(0, 1)};
  const locale_t before = uselocale(utf8);
  wchar_t code = 0;
  std::mbstate_t state{};
  const std::size_t size = std::mbrtowc(&code, text.data(), text.size(), &state);
  const int width = size > text.size() || reorders_text(code) ? -1 : wcwidth(code);
  uselocale(before);
  return {text.substr(0, width < 0 ? 1 : size), width};
}

// The bytes of the longest start of `text` that fits.
std::size_t fitting_bytes(std::string_view text, std::size_t width) {
  std::size_t bytes = 0;
  for (std::size_t used = 0; bytes < text.size();) {
    const Character next = first_character(text.substr(bytes));
    used += static_cast<std::size_t>(std::max(next.width, 0));
    if (used > width) break;
    bytes += next.bytes.size();
  }
  return bytes;
}

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (const auto value = base::environment(name)) {
      return base::contains(*value, "UTF") || base::contains(*value, "utf");
    }
  }
  return false;
}

}  // namespace

Terminal Terminal::of(int descriptor) {
  Terminal terminal;
  terminal.interactive =
      isatty(descriptor) != 0 && base::environment("TERM").value_or("dumb") != "dumb";
  terminal.colour = terminal.interactive && !base::environment("NO_COLOR");
  terminal.unicode = locale_is_utf8();
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) terminal.width = size.ws_col;
  const int columns = std::atoi(base::environment("COLUMNS").value_or("").c_str());
  if (columns > 0) terminal.width = static_cast<std::size_t>(columns);
  terminal.width = std::clamp(terminal.width, kNarrowest, kWidest);
  return terminal;
}

std::string styled(const Terminal& terminal, Style style, const std::string& text) {
  if (!terminal.colour || style == Style::plain || text.empty()) return text;
  constexpr std::array kCodes{0, 1, 2, 36, 33, 32, 31};
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(style)), text);
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const Character next = first_character(text);
    if (next.width >= 0) {
      safe += next.bytes;
    } else if (text.front() == '\t') {
      safe += ' ';
    } else if (text.front() == '\n') {
      safe += "\\n";
    } else {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(next.bytes.size());
  }
  return safe;
}

std::string printable_in_quotes(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Character next = first_character(text);
    width += static_cast<std::size_t>(std::max(next.width, 0));
    text.remove_prefix(next.bytes.size());
  }
  return width;
}

std::string clip_end(std::string_view text, std::size_t width) {
  if (fitting_bytes(text, width) == text.size()) return std::string(text);
  const std::size_t kept = width - std::min(width, kEllipsis.size());
  return std::string(text.substr(0, fitting_bytes(text, kept))).append(kEllipsis.substr(0, width));
}

std::string clip_start(std::string_view text, std::size_t width) {
  const std::size_t whole = width_of(text);
  if (whole <= width) return std::string(text);
  text.remove_prefix(fitting_bytes(text, whole - width + kEllipsis.size()));
  return clip_end(std::string(kEllipsis).append(text), width);
}

std::string padded(std::string_view text, std::size_t width) {
  std::string cut = clip_end(text, width);
  return cut.append(width - std::min(width, width_of(cut)), ' ');
}

std::vector<std::string> wrap(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    std::size_t end = fitting_bytes(text, std::max<std::size_t>(width, 2));
    if (const std::size_t space = text.rfind(' ', end);
        end < text.size() && space != std::string_view::npos && space > 0) {
      end = space;
    }
    lines.emplace_back(text.substr(0, end));
    text = base::trim(text.substr(end));
  }
  return lines;
}

}  // namespace warpglass::report
