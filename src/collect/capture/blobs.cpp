#include "collect/capture/blobs.h"

#define XXH_INLINE_ALL
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>
#include <zstd.h>

#include <memory>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/hash.h"

namespace warpglass::collect {
namespace {

// Device memory is large, and higher levels gain little on numbers.
constexpr int kLevel = 1;
// A block of zstd takes at least 4 bytes, and stands for at most 128 KiB.
constexpr std::uint64_t kBestRatio = 32768;

}  // namespace

MappedFile::MappedFile(const std::filesystem::path& path) {
  const base::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) {
    throw base::system_error("cannot open " + path.string());
  }
  if (!S_ISREG(status.st_mode)) throw base::Error(path.string() + " is not a file");
  if (status.st_size == 0) return;
  const auto size = static_cast<std::size_t>(status.st_size);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) throw base::system_error("cannot read " + path.string());
  bytes_ = {static_cast<const char*>(start), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

Blob compress(std::string_view contents, const std::function<void(std::string_view)>& write) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kLevel);
  XXH3_state_t checksum{};
  XXH3_64bits_reset(&checksum);
  Blob blob{.bytes = contents.size()};
  std::string piece(ZSTD_CStreamOutSize(), '\0');
  ZSTD_inBuffer in{contents.data(), contents.size()};
  for (std::size_t left = 1; left != 0;) {
    ZSTD_outBuffer out{piece.data(), piece.size()};
    left = ZSTD_compressStream2(context.get(), &out, &in, ZSTD_e_end);
    if (ZSTD_isError(left) != 0) {
      throw base::Error(std::string("cannot compress a capture: ") + ZSTD_getErrorName(left));
    }
    XXH3_64bits_update(&checksum, piece.data(), out.pos);
    blob.stored_bytes += out.pos;
    write({piece.data(), out.pos});
  }
  blob.checksum = XXH3_64bits_digest(&checksum);
  return blob;
}

bool is_intact(std::string_view file, const Blob& blob) {
  if (blob.offset > file.size() || blob.stored_bytes > file.size() - blob.offset) return false;
  if (blob.bytes / kBestRatio > blob.stored_bytes) return false;
  const std::string_view frame = file.substr(blob.offset, blob.stored_bytes);
  return base::hash64(frame) == blob.checksum &&
         ZSTD_getFrameContentSize(frame.data(), frame.size()) == blob.bytes;
}

std::string decompress(std::string_view file, const Blob& blob) {
  if (!is_intact(file, blob)) throw base::Error("a checksum does not match");
  std::string contents(blob.bytes, '\0');
  const std::size_t size = ZSTD_decompress(contents.data(), contents.size(),
                                           file.data() + blob.offset, blob.stored_bytes);
  if (size != blob.bytes) throw base::Error(std::string("zstd says: ") + ZSTD_getErrorName(size));
  return contents;
}

}  // namespace warpglass::collect
