// Writes one trace file, in the format of docs/traces.md.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/descriptor.h"
#include "model/trace_format.h"
#include "store/record_encoder.h"
#include "store/tool_rows.h"
#include "warpglass/results.h"

struct ZSTD_CCtx_s;

namespace warpglass::store {

struct NewFile {
  std::string path;
  base::Descriptor descriptor;
};

// After a failure to write, the file keeps its whole chunks and later records are only counted.
class TraceWriter : public Trace {
 public:
  // The result is written after the traces and often beside them, so they leave it this much.
  static constexpr std::uint64_t kSpareBytes = std::uint64_t{32} << 20;

  // A base::Error from `create` counts as a failure to write.
  TraceWriter(const Kernel& kernel, const TraceHeader& header,
              const std::function<NewFile()>& create, std::uint64_t spare_bytes = kSpareBytes);

  void add(const Record& record) override;
  TraceFile finish();

 private:
  void flush();
  // These throw base::Error, and then leave the file as it was.
  void write_chunk(trace_format::Chunk kind, std::string_view body);
  void append(std::string_view bytes);
  void check_room(std::uint64_t bytes) const;
  void attempt(const std::function<void()>& writing);

  RecordEncoder encoder_;
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> zstd_;
  std::uint64_t spare_bytes_;
  base::Descriptor descriptor_;
  TraceFile file_;
  bool has_header_ = false;
  std::uint64_t waiting_records_ = 0;  // In `encoder_`.
  std::uint64_t waiting_addresses_ = 0;
  std::uint64_t site_bytes_ = 0;
  int hasty_chunks_ = 0;  // Those still to come.
  std::string chunk_;
  std::string frame_;
};

}  // namespace warpglass::store
