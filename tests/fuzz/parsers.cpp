// libFuzzer's targets for the parsers that we wrote. Each may refuse its input, but only with its
// own kind of error. WARPGLASS_PARSER names one, and the current folder has what seeds.py made for
// it.
#include <warpglass/trace.h>
#define XXH_INLINE_ALL
#include <xxhash.h>
#include <zstd.h>

#include <cstdlib>
#include <cstring>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "collect/assemble.h"
#include "collect/capture/file.h"
#include "collect/filter.h"
#include "isa/amdgcn/code_object.h"
#include "isa/sass/cubin.h"
#include "isa/sass/decode.h"
#include "isa/sass/extract.h"
#include "isa/sass/support.h"
#include "isa/spirv/kernel_rewriter.h"
#include "isa/spirv/shader/shader_rewriter.h"
#include "isa/xe/zebin.h"
#include "monitor/monitor.h"

namespace warpglass {
namespace {

constexpr const char* kKernel = "seed";

std::optional<std::string> no_source(const std::string& /*path*/) {
  return std::nullopt;
}

std::string compressed(std::string_view bytes) {
  static ZSTD_CCtx* const context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  frame.resize(ZSTD_compress2(context, frame.data(), frame.size(), bytes.data(), bytes.size()));
  return frame;
}

void cubin(const std::string& bytes) {
  sass::CubinKernel(bytes, kKernel).indirect_targets();
  sass::extract_kernel(bytes, kKernel);
}

void listing(const std::string& text) {
  static const sass::CubinKernel kernel(base::read_file("seed.cubin"), kKernel);
  const sass::Listing parsed = sass::parse_listing(text, kernel);
  sass::check_supported(kernel, parsed);
  sass::decode(kernel, parsed);
}

bool all_kernels(const std::string& /*name*/) {
  return true;
}

void code_object(const std::string& bytes) {
  static const std::string text = base::read_file("seed.co.txt");
  amdgcn::decode(bytes, all_kernels, text);
}

void amd_listing(const std::string& text) {
  static const std::string bytes = base::read_file("seed.co");
  amdgcn::decode(bytes, all_kernels, text);
}

void zebin(const std::string& bytes) {
  static const std::string text = base::read_file("seed.zebin.txt");
  xe::decode(bytes, all_kernels, [](auto&&...) { return text; });
}

void xe_listing(const std::string& text) {
  static const std::string bytes = base::read_file("seed.zebin");
  xe::decode(bytes, all_kernels, [&](auto&&...) { return text; });
}

void spirv(const std::string& bytes) {
  const isa::spirv::KernelRewriter rewriter(bytes, kKernel, {}, no_source);
}

void shader(const std::string& bytes) {
  const isa::spirv::ShaderRewriter rewriter({.code = bytes, .entry = "main"}, kKernel, no_source);
}

// The input is the spool's first chunk. Its header stays, or few inputs would get any further.
void spool(const std::string& bytes) {
  static const auto folder = collect::SpoolFolder::adopt("killed.wg");
  static const std::filesystem::path file = folder->spools(1).at(0);
  static const std::string header = base::read_file(file).substr(0, wire::kSpoolHeaderSize);
  std::string whole = header + bytes;
  whole.resize(std::size_t{2} * wire::kSpoolHeaderSize);
  base::write_file(file, whole);
  collect::assemble(*folder, folder->description(), {}, "assembled.wg");
}

// The input is the chunks in a row, which get sound frames here.
void trace(const std::string& chunks) {
  constexpr std::size_t kHeadBytes = 5;
  std::string file("\x50\x2a\x4d\x18\x0c\0\0\0WGTRACE\0\1\0\0\0", 20);
  for (std::string_view rest = chunks; !rest.empty();) {
    std::uint32_t size = 0;
    if (rest.size() >= kHeadBytes) std::memcpy(&size, &rest[1], sizeof size);
    const std::string_view chunk = rest.substr(0, kHeadBytes + size);
    file += compressed(chunk);
    rest.remove_prefix(chunk.size());
  }
  base::write_file("input.wgtrace", file);
  try {
    for (TraceReader reader("input.wgtrace"); reader.next() != nullptr;) continue;
  } catch (const TraceError&) {
  }
}

// The input is the index, which joins the seed's blobs under sound checksums.
void capture(const std::string& index) {
  static const std::string seed = base::read_file("seed.wgc");
  const std::string frame = compressed(index);
  std::string file = seed + frame;
  const std::array<std::uint64_t, 4> blob{seed.size(), frame.size(), index.size(),
                                          XXH3_64bits(frame.data(), frame.size())};
  std::memcpy(&file[16], blob.data(), sizeof blob);
  const std::uint64_t checksum = XXH3_64bits(file.data(), 48);
  std::memcpy(&file[48], &checksum, sizeof checksum);
  base::write_file("input.wgc", file);
  collect::read_capture("input.wgc");
}

// Its first line is a kernel's name, and the others are filters.
void filter(const std::string& text) {
  const std::vector<std::string_view> lines = base::split(text, '\n');
  const std::vector<std::string> texts(lines.begin() + 1, lines.end());
  collect::Filter(texts).decide({.name = std::string(lines[0])});
}

// Its halves are what one client says at two moments.
void fdinfo(const std::string& text) {
  monitor::Monitor monitor({.sysroot = "root"});
  std::uint64_t time_ns = 0;
  for (const std::string& half : {text.substr(0, text.size() / 2), text.substr(text.size() / 2)}) {
    base::write_file("root/proc/40/fdinfo/3", half);
    monitor.sample_at(time_ns += 1'000'000'000);
  }
}

}  // namespace
}  // namespace warpglass

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace warpglass;
  static const std::map<std::string, void (*)(const std::string&)> parsers{
      {"amd_listing", amd_listing},
      {"capture", capture},
      {"code_object", code_object},
      {"cubin", cubin},
      {"fdinfo", fdinfo},
      {"filter", filter},
      {"listing", listing},
      {"shader", shader},
      {"spirv", spirv},
      {"spool", spool},
      {"trace", trace},
      {"xe_listing", xe_listing},
      {"zebin", zebin}};
  static const auto parse = parsers.at(std::getenv("WARPGLASS_PARSER"));
  try {
    parse({data, size});
  } catch (const base::Error&) {
  }
  return 0;
}
