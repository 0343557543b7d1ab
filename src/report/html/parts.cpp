#include "report/html/parts.h"

#include <zstd.h>

#include <stdexcept>

namespace warpglass::report {
namespace {

constexpr std::size_t kLongestLegiblePart = 2'000'000;
constexpr int kFastLevel = 1;

std::string compressed(std::string_view bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), kFastLevel);
  if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
  packed.resize(size);
  return packed;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  for (std::size_t in = 0, out = 0; in < bytes.size(); in += 3, out += 4) {
    const std::size_t taken = std::min<std::size_t>(3, bytes.size() - in);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < taken; ++i) {
      bits |= static_cast<std::uint8_t>(bytes[in + i]) << (16 - 8 * i);
    }
    for (std::size_t i = 0; i <= taken; ++i) text[out + i] = kDigits[bits >> (18 - 6 * i) & 63];
  }
  return text;
}

std::string script_element(std::string_view type, std::string_view id, std::string_view text) {
  std::string html = "<script type=\"";
  return html.append(type)
      .append("\" id=\"")
      .append(id)
      .append("\">")
      .append(text)
      .append("</script>\n");
}

}  // namespace

std::string packed_part(std::string_view id, std::string_view bytes) {
  return script_element("application/zstd", id, base64(compressed(bytes)));
}

std::string json_part(std::string_view id, std::string_view json) {
  if (json.size() > kLongestLegiblePart) return packed_part(id, json);
  // Only a string can hold a '<', and without one no text can end the element.
  std::string safe;
  for (std::size_t mark = 0; (mark = json.find('<')) != std::string_view::npos;) {
    safe.append(json.substr(0, mark)).append("\\u003c");
    json.remove_prefix(mark + 1);
  }
  return script_element("application/json", id, safe.append(json));
}

}  // namespace warpglass::report
