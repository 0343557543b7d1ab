#include "collect/capture/index.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"

namespace warpglass::collect {
namespace {

using Json = nlohmann::json;

// The names of a struct's `fields`, or of an enum's values, in their order.
template <typename T>
constexpr std::string_view kNames;
template <>
constexpr std::string_view kNames<Capture> = "warpglass command started programs launches blobs";
template <>
constexpr std::string_view kNames<Blob> = "offset stored_bytes bytes checksum";
template <>
constexpr std::string_view kNames<CapturedProgram> =
    "units linked link_options constants files code_hash platform device doubts";
template <>
constexpr std::string_view kNames<CapturedUnit> = "name format code options directory headers";
template <>
constexpr std::string_view kNames<CapturedUnit::Format> = "opencl_c spirv binary";
template <>
constexpr std::string_view kNames<wire::NamedHeader> = "name text";
template <>
constexpr std::string_view kNames<wire::SpecializationConstant> = "id value";
template <>
constexpr std::string_view kNames<wire::CapturedLaunch> =
    "kernel program process number enqueued_ns lanes group offset arguments memory "
    "may_use_other_memory time_ns finished instrumented";
template <>
constexpr std::string_view kNames<wire::CapturedArgument> = "kind value size memory offset sampler";
template <>
constexpr std::string_view kNames<wire::CapturedArgument::Kind> = "value empty memory sampler";
template <>
constexpr std::string_view kNames<wire::CapturedSampler> = "normalized addressing filter";
template <>
constexpr std::string_view kNames<wire::CapturedMemory> =
    "kind bytes access allocation offset image before after";
template <>
constexpr std::string_view kNames<wire::CapturedMemory::Kind> = "buffer image svm";
template <>
constexpr std::string_view kNames<wire::CapturedImage> =
    "type channel_order channel_type width height depth";

template <typename T>
constexpr bool kIsOptional = requires(T value) {
  value.has_value();
};
template <typename T>
constexpr bool kIsList = requires(T value) {
  value.emplace_back();
};

template <typename T>
void for_each_field(T& value, const auto& visit) {
  constexpr std::string_view kAll = kNames<std::remove_const_t<T>>;
  static_assert(std::count(kAll.begin(), kAll.end(), ' ') + 1 ==
                std::tuple_size_v<decltype(T::fields(value))>);
  const std::vector<std::string_view> names = base::split(kAll, ' ');
  auto name = names.begin();
  std::apply([&](auto&... field) { (visit(std::string(*name++), field), ...); }, T::fields(value));
}

bool is_text(const std::string& bytes) try {
  return bytes.find('\0') == std::string::npos && !Json(bytes).dump().empty();
} catch (const Json::type_error&) {
  return false;  // Not UTF-8.
}

Json write_bytes(const std::string& bytes) {
  if (is_text(bytes)) return bytes;
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  for (const unsigned char byte : bytes) hex += {kDigits[byte / 16], kDigits[byte % 16]};
  return {{"hex", hex}};
}

template <typename T>
Json json_of(const T& value) {
  Json json;
  if constexpr (std::is_same_v<T, std::string>) {
    json = write_bytes(value);
  } else if constexpr (std::is_enum_v<T>) {
    json = base::split(kNames<T>, ' ').at(static_cast<std::size_t>(value));
  } else if constexpr (std::is_integral_v<T>) {
    json = value;
  } else if constexpr (kIsOptional<T>) {
    if (value) json = json_of(*value);
  } else if constexpr (kIsList<T>) {
    json = Json::array();
    for (const auto& item : value) json.push_back(json_of(item));
  } else {
    for_each_field(value,
                   [&](const std::string& name, auto& field) { json[name] = json_of(field); });
  }
  return json;
}

void require(bool holds, const std::string& place) {
  if (!holds) throw base::Error("its index has no valid " + place.substr(1));
}

const Json& member(const Json& object, const std::string& name) {
  static const Json kAbsent;
  const auto found = object.find(name);
  return found == object.end() ? kAbsent : *found;
}

std::string read_bytes(const Json& json, const std::string& place) {
  if (json.is_string()) return json;
  require(member(json, "hex").is_string(), place);
  const auto& hex = member(json, "hex").get_ref<const std::string&>();
  std::string bytes;
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    unsigned char byte = 0;
    const char* end = hex.data() + std::min(i + 2, hex.size());
    require(std::from_chars(&hex[i], end, byte, 16).ptr == &hex[i] + 2, place);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

template <typename T>
void read_value(const Json& json, const std::string& place, T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    value = read_bytes(json, place);
  } else if constexpr (std::is_enum_v<T>) {
    const std::vector<std::string_view> names = base::split(kNames<T>, ' ');
    const auto found = std::find(names.begin(), names.end(), read_bytes(json, place));
    require(found != names.end(), place);
    value = static_cast<T>(found - names.begin());
  } else if constexpr (std::is_integral_v<T>) {
    require(std::is_same_v<T, bool> ? json.is_boolean() : json.is_number_unsigned(), place);
    value = json.get<T>();
    require(json == value, place);  // It may not have fitted.
  } else if constexpr (kIsOptional<T>) {
    if (!json.is_null()) read_value(json, place, value.emplace());
  } else if constexpr (kIsList<T>) {
    require(json.is_array(), place);
    for (const Json& item : json) {
      const std::string item_place = place + "[" + std::to_string(value.size()) + "]";
      read_value(item, item_place, value.emplace_back());
    }
  } else {
    for_each_field(value, [&](const std::string& name, auto& field) {
      read_value(member(json, name), place + "." + name, field);
    });
  }
}

}  // namespace

std::string write_index(const Capture& capture) {
  return json_of(capture).dump();
}

Capture read_index(const std::string& text) {
  const Json json = Json::parse(text, nullptr, false);
  if (!json.is_object()) throw base::Error("its index is not a JSON object");
  Capture capture;
  read_value(json, "", capture);
  return capture;
}

}  // namespace warpglass::collect
