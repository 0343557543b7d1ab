#include "collect/capture/packing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "collect/capture/file.h"
#include "collect/capture/includes.h"
#include "collect/launch_notes.h"
#include "compile/opencl_device.h"
#include "compile/sources.h"
#include "wire/archive.h"

namespace warpglass::collect {
namespace {

namespace fs = std::filesystem;
using Format = CapturedUnit::Format;

fs::path program_file(const fs::path& folder, std::uint64_t id) {
  return folder / fmt::format("{:016x}.program", id);
}

// Never 0, which means "none".
std::uint64_t id_of_program(std::string_view bytes) {
  return base::hash64(bytes) | 1;
}

CapturedUnit captured_unit(const wire::OpenClUnit& unit) {
  const bool is_source = unit.format == wire::CodeFormat::opencl_c;
  return {fs::path(compile::name_of(unit)).replace_extension(is_source ? ".cl" : ".spv"),
          is_source ? Format::opencl_c : Format::spirv,
          unit.code,
          unit.options,
          unit.directory,
          unit.headers};
}

CapturedProgram captured_program(const wire::OpenClProgram& program,
                                 const wire::CaptureRequest& request) {
  CapturedProgram captured{.was_linked = request.was_linked,
                           .link_options = program.link_options,
                           .constants = program.constants,
                           .platform = program.platform,
                           .device = compile::device_of(program).name};
  for (const wire::OpenClUnit& unit : program.units) captured.units.push_back(captured_unit(unit));
  if (!request.binary.empty()) {
    captured.units.push_back(
        {fs::path(compile::name_of({.code = request.binary})).replace_extension(".bin"),
         Format::binary, request.binary, request.binary_options});
  }
  add_included_files(program, captured);
  return captured;
}

// Empty unless it is whole, and all its contents lie in the file.
std::optional<wire::CapturedLaunch> read_launch(std::string_view file,
                                                const wire::LaunchFileHeader& header) try {
  auto launch =
      wire::decode<wire::CapturedLaunch>(file.substr(sizeof header, header.description_bytes));
  launch.finished = header.has_after != 0;
  launch.was_instrumented = header.was_instrumented != 0;
  if (header.time_ns != 0 && !launch.was_instrumented) launch.time_ns = header.time_ns;
  for (wire::CapturedMemory& memory : launch.memory) {
    if (!launch.finished) memory.after.reset();
    const std::uint64_t start = std::max(memory.before, memory.after.value_or(0));
    if (start > file.size() || memory.bytes > file.size() - start) return std::nullopt;
  }
  return launch;
} catch (const base::Error&) {
  return std::nullopt;
}

class Packer {
 public:
  explicit Packer(const SpoolFolder& folder)
      : folder_(capture_folder(folder)),
        path_(capture_path_for(folder.result())),
        writer_(folder_ / "draft", path_) {}

  std::vector<store::Notice> pack(const store::Run& run) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
      if (entry.path().extension() == wire::kLaunchFileExtension) add_launch(entry);
    }
    std::sort(found_.begin(), found_.end(),
              [](const auto& a, const auto& b) { return a.enqueued_ns < b.enqueued_ns; });
    for (wire::CapturedLaunch& launch : found_) keep_if_sound(std::move(launch));
    if (damaged_ > 0) {
      notices_.push_back(
          {"damaged_spool",
           "damaged files keep " + launches_in_words(damaged_) + " out of the capture",
           "check the result's disk, and whether the program writes out of bounds", damaged_});
    }
    capture_.version = run.version;
    capture_.command = run.command;
    capture_.started = run.started;
    if (capture_.launches.empty()) {
      explain_emptiness();
    } else {
      writer_.commit(capture_);
      explain_capture();
    }
    return std::move(notices_);
  }

 private:
  void add_launch(const fs::path& path) {
    const MappedFile mapped(path);
    const std::string_view file = mapped.bytes();
    wire::LaunchFileHeader header;
    if (file.size() > sizeof header) {
      std::memcpy(static_cast<void*>(&header), file.data(), sizeof header);
    }
    if (header.has_before == 0 || header.was_cancelled != 0) {
      ++unstarted_;
      return;
    }
    std::optional<wire::CapturedLaunch> launch = read_launch(file, header);
    if (!launch) {
      ++damaged_;
      return;
    }
    for (wire::CapturedMemory& memory : launch->memory) {
      memory.before = writer_.add(file.substr(memory.before, memory.bytes));
      if (memory.after) memory.after = writer_.add(file.substr(*memory.after, memory.bytes));
    }
    found_.push_back(*std::move(launch));
  }

  void keep_if_sound(wire::CapturedLaunch launch) {
    const std::optional<std::uint64_t> program = add_program(launch);
    launch.program = program.value_or(0);
    if (program && writer_.takes(launch, capture_)) {
      capture_.launches.push_back(std::move(launch));
    } else {
      ++damaged_;
    }
  }

  // Its index in the capture; empty if its file is lost or damaged.
  std::optional<std::uint64_t> add_program(const wire::CapturedLaunch& launch) {
    const auto [place, is_new] = indices_.try_emplace(launch.program);
    if (!is_new) return place->second;
    const auto bytes = base::try_read_file(program_file(folder_, launch.program));
    if (!bytes || id_of_program(*bytes) != launch.program) return std::nullopt;
    place->second = capture_.programs.size();
    const CapturedProgram& program =
        capture_.programs.emplace_back(wire::decode<CapturedProgram>(*bytes));
    for (const std::string& doubt : program.doubts) {
      notices_.push_back({"capture_doubt", launch.kernel + " may not replay: " + doubt, ""});
    }
    if (program.units.at(0).format == Format::binary) {
      notices_.push_back({"capture_doubt",
                          launch.kernel + " was loaded as a binary, so only the same driver can "
                                          "replay it",
                          "clear or turn off the program's kernel cache (for pyopencl, set "
                          "PYOPENCL_NO_CACHE=1)"});
    }
    return place->second;
  }

  void explain_capture() {
    std::string text = fmt::format("captured {} in {}", launches_in_words(capture_.launches.size()),
                                   path_.string());
    const auto unfinished = std::count_if(capture_.launches.begin(), capture_.launches.end(),
                                          [](const auto& launch) { return !launch.finished; });
    if (unfinished > 0)
      text += fmt::format("; {} never ended, so only inputs are saved", unfinished);
    if (unstarted_ > 0) text += fmt::format("; {} more never started", unstarted_);
    notices_.insert(notices_.begin(),
                    {"capture", text, "warpglass replay " + base::quote_for_shell(path_)});
  }

  void explain_emptiness() {
    std::error_code ignored;
    fs::remove(path_, ignored);  // It belongs to the result that this one replaces.
    std::string text = "no launch was captured";
    if (unstarted_ > 0) text += fmt::format("; {} never started", launches_in_words(unstarted_));
    notices_.push_back({"empty_capture", text,
                        "only OpenCL launches are captured, and of those the ones that --filter "
                        "and --launches choose"});
  }

  fs::path folder_;
  fs::path path_;
  CaptureWriter writer_;
  Capture capture_;
  std::vector<wire::CapturedLaunch> found_;  // Each still has its program's id.
  std::map<std::uint64_t, std::optional<std::uint64_t>> indices_;  // Of programs, by id.
  std::size_t unstarted_ = 0;
  std::size_t damaged_ = 0;
  std::vector<store::Notice> notices_;
};

}  // namespace

fs::path capture_folder(const SpoolFolder& folder) {
  return folder.path() / "capture";
}

wire::TwinReply save_program(const wire::TwinRequest& request, const Filter& filter,
                             const SpoolFolder& folder) {
  if (!request.opencl || !request.capture) throw base::Error("only OpenCL can be captured");
  if (!filter.passes({request.kernel, kernel_hash(request.kernel, request.code_hash)})) return {};
  CapturedProgram program = captured_program(*request.opencl, *request.capture);
  program.code_hash = request.code_hash;
  const std::string bytes = wire::encode(program);
  const std::uint64_t id = id_of_program(bytes);
  base::write_file(program_file(capture_folder(folder), id), bytes);
  return {.twin_id = id};
}

std::vector<store::Notice> pack_capture(const SpoolFolder& folder, const store::Run& run) {
  std::error_code ignored;
  if (!is_directory(capture_folder(folder), ignored)) return {};
  return Packer(folder).pack(run);
}

}  // namespace warpglass::collect
