#include "store/trace_writer.h"

#include <sys/statvfs.h>
#include <unistd.h>
#include <zstd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace warpglass::store {
namespace {

using trace_format::Chunk;

// Small enough to stay in a core's cache, and for a truncated file to lose little.
constexpr std::size_t kChunkBytes = 256 << 10;
constexpr int kLevel = 1;
// Records that hardly shrink, such as random addresses, are the slowest to pack. After such a chunk
// this many get a level that gives up on them early.
constexpr int kHastyLevel = -20;
constexpr int kHastyChunks = 31;

std::string bytes_of(std::uint32_t word) {
  return {reinterpret_cast<const char*>(&word), sizeof word};
}

base::Error system_failure(int code) {
  return base::Error(std::generic_category().message(code));
}

}  // namespace

TraceWriter::TraceWriter(const Kernel& kernel, const TraceHeader& header,
                         const std::function<NewFile()>& create, std::uint64_t spare_bytes)
    : encoder_(kernel),
      zstd_(ZSTD_createCCtx(), ZSTD_freeCCtx),
      spare_bytes_(spare_bytes),
      file_{.tool = header.tool, .name = header.name} {
  if (!zstd_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_checksumFlag, 1);
  attempt([&] {
    NewFile made = create();
    file_.path = std::move(made.path);
    descriptor_ = std::move(made.descriptor);
    append(std::string(trace_format::kMagic) + bytes_of(trace_format::kVersion));
    write_chunk(Chunk::header, encode_header(header));
    has_header_ = true;
  });
}

void TraceWriter::add(const Record& record) {
  if (!file_.failure.empty()) {
    ++file_.lost_records;
    return;
  }
  encoder_.add(record);
  ++waiting_records_;
  waiting_addresses_ += record.addresses.size();
  if (encoder_.size() >= kChunkBytes) flush();
}

void TraceWriter::attempt(const std::function<void()>& writing) {
  try {
    writing();
  } catch (const base::Error& error) {
    if (file_.failure.empty()) file_.failure = error.what();
  }
}

void TraceWriter::flush() {
  attempt([this] {
    if (const std::string sites = encoder_.take_sites(); !sites.empty()) {
      site_bytes_ += sites.size();
      const std::string excess = trace_format::excess_of_sites(encoder_.site_count(), site_bytes_);
      if (!excess.empty()) throw base::Error("the trace would have " + excess);
      write_chunk(Chunk::sites, sites);
    }
    write_chunk(Chunk::records, encoder_.take_records());
    file_.records += std::exchange(waiting_records_, 0);
    file_.addresses += std::exchange(waiting_addresses_, 0);
  });
  file_.lost_records += std::exchange(waiting_records_, 0);
}

void TraceWriter::write_chunk(Chunk kind, std::string_view body) {
  chunk_.assign(1, static_cast<char>(kind));
  chunk_.append(bytes_of(static_cast<std::uint32_t>(body.size()))).append(body);
  if (const std::size_t most = ZSTD_compressBound(chunk_.size()); frame_.size() < most) {
    frame_.resize(most);
  }
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_compressionLevel,
                         hasty_chunks_ > 0 ? kHastyLevel : kLevel);
  const std::size_t size =
      ZSTD_compress2(zstd_.get(), frame_.data(), frame_.size(), chunk_.data(), chunk_.size());
  if (ZSTD_isError(size) != 0) throw base::Error(ZSTD_getErrorName(size));
  if (kind == Chunk::records) {
    const bool shrank = size < chunk_.size() / 3 * 2;
    hasty_chunks_ = hasty_chunks_ > 0 ? hasty_chunks_ - 1 : (shrank ? 0 : kHastyChunks);
    check_room(size);
  }
  append({frame_.data(), size});
}

// A file system that tells no size, as some in user space do, is taken to have room.
void TraceWriter::check_room(std::uint64_t bytes) const {
  struct statvfs disk {};
  if (fstatvfs(descriptor_.get(), &disk) != 0 || disk.f_blocks == 0) return;
  if (disk.f_bavail * disk.f_frsize < spare_bytes_ + bytes) {
    throw base::Error("the disk is nearly full");
  }
}

void TraceWriter::append(std::string_view bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written = pwrite(descriptor_.get(), bytes.data() + done, bytes.size() - done,
                                   static_cast<off_t>(file_.bytes + done));
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) {
      const int code = written < 0 ? errno : ENOSPC;
      // If this fails too, readers take the half chunk for a truncation.
      [[maybe_unused]] const int status =
          ftruncate(descriptor_.get(), static_cast<off_t>(file_.bytes));
      throw system_failure(code);
    }
    done += static_cast<std::size_t>(written);
  }
  file_.bytes += bytes.size();
}

TraceFile TraceWriter::finish() {
  if (waiting_records_ > 0) flush();
  if (has_header_) {
    attempt([this] { write_chunk(Chunk::end, encode_end(file_.records, file_.lost_records)); });
  } else if (descriptor_) {
    unlink(std::exchange(file_.path, {}).c_str());
    file_.bytes = 0;
  }
  descriptor_.close();
  return file_;
}

}  // namespace warpglass::store
