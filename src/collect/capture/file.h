// Writes and reads capture files.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "collect/capture/capture.h"

namespace warpglass::collect {

// FILE.wgc for the result FILE.wg.
std::filesystem::path capture_path_for(std::filesystem::path result);

// All its functions throw base::Error.
class CaptureWriter {
 public:
  // The file is written as `draft`, and replaces `destination` once it is whole.
  CaptureWriter(std::filesystem::path draft, std::filesystem::path destination);
  CaptureWriter(const CaptureWriter&) = delete;
  CaptureWriter& operator=(const CaptureWriter&) = delete;
  ~CaptureWriter();

  // The index of the blob with these contents.
  std::uint64_t add(std::string_view contents);
  // False for a launch that would make readers refuse the whole capture.
  bool takes(const wire::CapturedLaunch& launch, const Capture& capture) const;
  // Fills in the capture's blobs.
  void commit(Capture& capture);

 private:
  Blob append(std::string_view contents);
  void require_written() const;

  std::filesystem::path draft_;
  std::filesystem::path destination_;
  std::ofstream out_;
  std::vector<Blob> blobs_;
  std::map<std::string, std::uint64_t> by_digest_;
};

// Checks all of the file, so that nothing in it can fail later. Throws base::Error.
Capture read_capture(const std::filesystem::path& path);

}  // namespace warpglass::collect
