#include "collect/capture/file.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "collect/capture/index.h"

namespace warpglass::collect {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMagic = "warpglass-cl";
constexpr std::uint32_t kFormatVersion = 1;
constexpr const char* kCaptureAgain =
    "copy it again, or make a new one with `warpglass run --capture`";

struct Header {
  std::array<char, kMagic.size()> magic{};
  std::uint32_t version = kFormatVersion;
  Blob index;
  std::uint64_t checksum = 0;

  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
  std::uint64_t own_checksum() const {
    return base::hash64(bytes().substr(0, sizeof *this - sizeof checksum));
  }
};
static_assert(sizeof(Header) == 56 && std::endian::native == std::endian::little);

Header read_header(const std::string& name, std::string_view file) {
  if (file.empty()) throw base::Error(name + " is empty", kCaptureAgain);
  if (file.starts_with("SQLite format")) {
    throw base::Error(name + " is a result, and no capture lies beside it",
                      "run the program with `warpglass run --capture`");
  }
  if (!file.starts_with(kMagic.substr(0, file.size()))) {
    throw base::Error(name + " is not a capture: it does not begin as one",
                      "give the .wgc file that `warpglass run --capture` wrote");
  }
  Header header;
  std::memcpy(static_cast<void*>(&header), file.data(), std::min(file.size(), sizeof header));
  if (file.size() < sizeof header) {
    throw base::Error(name + " is cut short, inside its header", kCaptureAgain);
  }
  if (header.checksum != header.own_checksum()) {
    throw base::Error(name + " is damaged: its header does not match its checksum", kCaptureAgain);
  }
  if (header.version != kFormatVersion) {
    throw base::Error(
        fmt::format("{} is a capture of format {}, and this Warpglass reads format {}", name,
                    header.version, kFormatVersion),
        "replay it with the Warpglass that wrote it");
  }
  if (const std::uint64_t size = header.index.offset + header.index.stored_bytes;
      file.size() < size) {
    throw base::Error(
        fmt::format("{} is cut short: it has {} of its {} bytes", name, file.size(), size),
        kCaptureAgain);
  }
  return header;
}

// Each pixel has the same whole number of bytes.
bool fills(const wire::CapturedImage& image, std::uint64_t bytes) {
  for (const std::size_t side : image.region()) {
    if (side == 0 || bytes % side != 0) return false;
    bytes /= side;
  }
  return true;
}

bool is_consistent(const wire::CapturedMemory& memory, const std::vector<Blob>& blobs) {
  const auto fits = [&](std::uint64_t blob) {
    return blob < blobs.size() && blobs[blob].bytes == memory.bytes;
  };
  return memory.bytes > 0 && fits(memory.before) && fits(memory.after.value_or(memory.before)) &&
         memory.offset + memory.bytes > memory.offset &&
         memory.kind <= wire::CapturedMemory::Kind::svm &&
         memory.image.has_value() == (memory.kind == wire::CapturedMemory::Kind::image) &&
         (!memory.image || fills(*memory.image, memory.bytes));
}

bool is_consistent(const wire::CapturedLaunch& launch, const std::vector<CapturedProgram>& programs,
                   const std::vector<Blob>& blobs) {
  for (const wire::CapturedMemory& memory : launch.memory) {
    if (!is_consistent(memory, blobs)) return false;
    if (launch.finished && !memory.after) return false;
  }
  for (const wire::CapturedArgument& argument : launch.arguments) {
    if (argument.kind > wire::CapturedArgument::Kind::sampler) return false;
    if (argument.kind != wire::CapturedArgument::Kind::memory) continue;
    if (argument.memory >= launch.memory.size()) return false;
    if (argument.offset > launch.memory[argument.memory].bytes) return false;
  }
  const std::size_t dimensions = launch.lanes.size();
  return launch.program < programs.size() && !programs[launch.program].units.empty() &&
         dimensions >= 1 && dimensions <= 3 && launch.offset.size() == dimensions &&
         (launch.group.empty() || launch.group.size() == dimensions);
}

// "the inputs of launch 4 of saxpy".
std::string describe_blob(const Capture& capture, std::uint64_t blob) {
  for (const wire::CapturedLaunch& launch : capture.launches) {
    for (const wire::CapturedMemory& memory : launch.memory) {
      if (memory.before != blob && memory.after != blob) continue;
      return fmt::format("the {} of launch {} of {}", memory.before == blob ? "inputs" : "outputs",
                         launch.number, launch.kernel);
    }
  }
  return "contents that no launch uses";
}

Capture read_checked(std::string_view file, const Blob& index) {
  if (!is_intact(file, index)) throw base::Error("its index does not match its checksum");
  Capture capture = read_index(decompress(file, index));
  for (std::size_t i = 0; i < capture.launches.size(); ++i) {
    if (is_consistent(capture.launches[i], capture.programs, capture.blobs)) continue;
    throw base::Error(fmt::format("launches[{}] of its index does not fit the rest", i));
  }
  for (std::size_t i = 0; i < capture.blobs.size(); ++i) {
    const Blob& blob = capture.blobs[i];
    if (is_intact(file, blob)) continue;
    throw base::Error(fmt::format("{} (bytes {} to {}) do not match their checksum",
                                  describe_blob(capture, i), blob.offset,
                                  blob.offset + blob.stored_bytes - 1));
  }
  return capture;
}

}  // namespace

fs::path capture_path_for(fs::path result) {
  return result += result.extension() == ".wg" ? "c" : ".wgc";
}

CaptureWriter::CaptureWriter(fs::path draft, fs::path destination)
    : draft_(std::move(draft)), destination_(std::move(destination)) {
  base::write_file(draft_, Header().bytes());  // For the user alone: it holds the program's data.
  out_.open(draft_, std::ios::binary | std::ios::in | std::ios::ate);
  require_written();
}

CaptureWriter::~CaptureWriter() {
  std::error_code ignored;
  fs::remove(draft_, ignored);
}

std::uint64_t CaptureWriter::add(std::string_view contents) {
  const auto [place, is_new] = by_digest_.emplace(base::digest({contents}), blobs_.size());
  if (is_new) blobs_.push_back(append(contents));
  return place->second;
}

bool CaptureWriter::takes(const wire::CapturedLaunch& launch, const Capture& capture) const {
  return is_consistent(launch, capture.programs, blobs_);
}

void CaptureWriter::commit(Capture& capture) {
  capture.blobs = blobs_;
  Header header{.index = append(write_index(capture))};
  kMagic.copy(header.magic.data(), kMagic.size());
  header.checksum = header.own_checksum();
  out_.seekp(0) << header.bytes();
  out_.close();
  require_written();
  if (std::rename(draft_.c_str(), destination_.c_str()) != 0) {
    throw base::system_error("cannot write " + destination_.string());
  }
}

Blob CaptureWriter::append(std::string_view contents) {
  const std::uint64_t offset = out_.tellp();
  Blob blob = compress(contents, [this](std::string_view piece) {
    out_ << piece;
    require_written();
  });
  blob.offset = offset;
  return blob;
}

void CaptureWriter::require_written() const {
  if (!out_) throw base::system_error("cannot write " + destination_.string());
}

Capture read_capture(const fs::path& path) {
  const MappedFile file(path);
  const Header header = read_header(path, file.bytes());
  try {
    return read_checked(file.bytes(), header.index);
  } catch (const base::Error& error) {
    throw base::Error(path.string() + " is damaged: " + error.what(), kCaptureAgain);
  }
}

}  // namespace warpglass::collect
