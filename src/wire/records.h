// The spool: the file in which one agent of one process records what happens.
//
// A spool is a SpoolHeader padded to kSpoolHeaderSize, then chunks. A chunk is a ChunkHeader, then
// records, and is written by one thread. A record is a RecordHeader, one of the structs below and
// any trailing bytes, padded to a multiple of 8. Headers are stored last, so a zero header ends a
// chunk's records, and a chunk without its magic is skipped kChunkUnit bytes at a time.
//
// Ids are unique within a spool and never 0, which means "none". Threads write apart, so a record
// may come before the one that it refers to. Times are base::now_ns() unless said otherwise.
#pragma once

#include <array>
#include <cstdint>

namespace warpglass::wire {

inline constexpr const char* kSpoolExtension = ".spool";
inline constexpr std::uint64_t kSpoolMagic = 0x4c4f4f5053475700;  // "\0WGSPOOL"
inline constexpr std::uint32_t kSpoolVersion = 1;
inline constexpr std::uint32_t kSpoolHeaderSize = 65536;  // A multiple of every page size.
inline constexpr std::uint32_t kChunkMagic = 0x4b4e4843;  // "CHNK"
inline constexpr std::uint32_t kChunkUnit = 65536;

enum class Api : std::uint32_t { opencl = 1, cuda = 2, vulkan = 3, level_zero = 4 };

struct SpoolHeader {
  std::uint64_t magic;
  std::uint32_t version;
  Api api;
  std::uint32_t pid;
  std::uint32_t parent_pid;
  std::uint64_t start_ns;
  std::uint64_t dropped_records;   // For want of disk space.
  std::uint64_t flushed_ns;        // When the driver's own buffers were last emptied.
  std::uint64_t withheld_ns;       // Since when it then held records back; 0 if it held none.
  std::uint64_t closed_ns;         // 0 unless the process ran its exit handlers.
  std::array<char, 1024> command;  // The process's arguments, with spaces between; ends in NUL.
  std::uint64_t awaits_device;     // 1 if, at the last flush, a recorded command had yet to end.
};

struct ChunkHeader {
  std::uint32_t magic;
  std::uint32_t size;  // With this header; a multiple of kChunkUnit.
};

enum class RecordType : std::uint32_t {
  name = 1,
  device,
  queue,
  kernel,
  call,
  command,
  timing,
  launched_kernel,
  counts,
  skip,
  overhead,
  notice,
  range,
  range_end,
  python_site,
  origin,
  span,
  recorded,
  label,
  labelled,
  statistic,
};

struct RecordHeader {
  RecordType type;
  std::uint32_t size;  // Of the struct and its trailing bytes, before padding.
};

// Trailing: the text. Other records refer to text by this id.
struct NameRecord {
  static constexpr RecordType kType = RecordType::name;
  std::uint64_t id;
};

struct DeviceRecord {
  static constexpr RecordType kType = RecordType::device;
  std::uint64_t id;
  std::uint64_t name;
  std::uint64_t driver;  // A name: the platform and its version.
  std::uint32_t cores;
  std::uint32_t has_host_clock;  // Its TimingRecords need no conversion.
};

struct QueueRecord {
  static constexpr RecordType kType = RecordType::queue;
  std::uint64_t id;
  std::uint64_t device;
  std::uint64_t out_of_order;
};

// Kernels of different processes are the same where API, name and code hash agree.
struct KernelRecord {
  static constexpr RecordType kType = RecordType::kernel;
  std::uint64_t id;
  std::uint64_t name;
  std::uint64_t code_hash;  // Of the code and its options; 0 where unknown.
};

enum class CallKind : std::uint8_t {
  other,
  enqueue,
  wait,  // Blocks until the device has done something; a blocking copy or map is one.
  allocate,
  compile,
};

// Written when the call returns.
struct CallRecord {
  static constexpr RecordType kType = RecordType::call;
  std::uint64_t id;
  std::uint64_t start_ns;
  std::uint64_t end_ns;
  std::uint64_t bytes;  // Of an allocation; otherwise 0.
  std::uint32_t name;
  std::uint32_t thread;
  std::int32_t status;  // The API's own code; 0 is success.
  CallKind kind;
};

enum class CommandKind : std::uint8_t {
  launch,
  copy_to_device,
  copy_to_host,
  copy_on_device,
  copy_on_host,
  fill,
  map,
  unmap,
  migrate,
  other,  // Markers and the like. From here on, commands are no work of their own.
  barrier,
};

// What sets a launch of recorded work apart.
enum LaunchTrait : std::uint8_t {
  // One command runs several shaders. Its time is the last one's, and the others have this.
  kAccompanies = 1,
  kCountsItsLanes = 2,  // Its shape need not tell how many lanes ran.
  kWentUnread = 4,      // Its twin had to run, though the launch was not chosen.
};

// Work that the driver accepted. One with no TimingRecord was not seen to complete.
struct CommandRecord {
  static constexpr RecordType kType = RecordType::command;
  std::uint64_t id;
  std::uint64_t call;
  std::uint64_t bytes;                 // 0 for a launch.
  std::array<std::uint64_t, 3> lanes;  // Of a launch, in all; unused dimensions are 1.
  std::array<std::uint32_t, 3> group;  // Zeros where the driver chose.
  std::uint32_t queue;
  std::uint32_t kernel;
  CommandKind kind;
  bool instrumented;  // A twin ran in the kernel's place.
  std::uint8_t traits;
};

// On the device's clock, as the driver gave them.
struct TimingRecord {
  static constexpr RecordType kType = RecordType::timing;
  static constexpr std::int64_t kUntimed =
      INT64_MIN;  // A status: it ended, with no time of its own.

  std::uint64_t command;
  std::uint64_t queued;  // Taken during the call, which ties the two clocks; 0 with a host clock.
  std::uint64_t start;
  std::uint64_t end;
  std::int64_t status;  // 0, or the driver's code where the command failed or gave no times.
};

// Overrides CommandRecord::kernel for a call's launch, where the driver reports only a name.
struct LaunchedKernelRecord {
  static constexpr RecordType kType = RecordType::launched_kernel;
  std::uint64_t call;
  std::uint64_t kernel;
};

// Trailing: one 64-bit value for each counter, summed over the shards. They hold only if the call's
// launch is marked as instrumented.
struct CountsRecord {
  static constexpr RecordType kType = RecordType::counts;
  std::uint64_t call;  // Or the launch's command, where its call made several.
  std::uint64_t twin;  // TwinReply::twin_id.
};

// A twin's lifetimes and records are in a file beside the spool; see probe_buffer.h. It is written
// after that file and before the launch's CountsRecord. Trailing: the launch's ProbeControl.
struct RecordedRecord {
  static constexpr RecordType kType = RecordType::recorded;
  std::uint64_t call;  // As in the CountsRecord.
};

// A launch that was chosen for counting ran unmodified. Written once for a kernel and reason.
struct SkipRecord {
  static constexpr RecordType kType = RecordType::skip;
  std::uint64_t kernel;
  std::uint64_t reason;  // A name.
  std::uint64_t remedy;  // A name, or 0.
};

// The program waited for Warpglass. The span may lie inside a call of the same thread.
struct OverheadRecord {
  static constexpr RecordType kType = RecordType::overhead;
  std::uint64_t start_ns;
  std::uint64_t end_ns;
  std::uint64_t thread;
};

enum class SpanKind : std::uint32_t {
  window,  // The run was recording. Only the collector writes these.
  gap,     // Another profiler kept the process from being recorded.
  timed,   // The thread recorded an event at each end, and the program asked for the time between.
  frame,   // From one present to the next. `thread` numbers the swapchain.
  counted_frame,  // One that Warpglass held up.
};

// A gap is written when it begins, with an end of 0, and again when it ends.
struct SpanRecord {
  static constexpr RecordType kType = RecordType::span;
  std::uint64_t start_ns;
  std::uint64_t end_ns;
  std::uint32_t thread;
  SpanKind kind;
};

// Something that the user should know about the whole process.
struct NoticeRecord {
  static constexpr RecordType kType = RecordType::notice;
  std::uint64_t text;    // A name.
  std::uint64_t remedy;  // A name, or 0.
};

enum class RangeKind : std::uint8_t {
  thread,   // Pushed and popped: it holds the calls of its own thread.
  process,  // Started and ended by any thread: it holds the calls of them all.
  mark,     // An instant.
  label,    // Around commands, on the device. Only the collector makes these.
};

// The start of a span that the program named. One with no RangeEndRecord was never closed.
struct RangeRecord {
  static constexpr RecordType kType = RecordType::range;
  std::uint64_t id;
  std::uint64_t start_ns;
  std::uint32_t name;
  std::uint32_t domain;  // A name, or 0.
  std::uint32_t thread;
  RangeKind kind;
};

struct RangeEndRecord {
  static constexpr RecordType kType = RecordType::range_end;
  std::uint64_t range;
  std::uint64_t end_ns;
};

// One use of a name that the program gave to some of the device's work. It spans the commands in it
// and in the labels inside it. It is written before those.
struct LabelRecord {
  static constexpr RecordType kType = RecordType::label;
  std::uint64_t id;
  std::uint64_t parent;
  std::uint64_t submit_ns;
  std::uint32_t name;
  std::uint32_t thread;
};

struct LabelledRecord {
  static constexpr RecordType kType = RecordType::labelled;
  std::uint64_t command;
  std::uint64_t label;
};

// What the driver says of its machine code for a kernel. All but the first are names.
struct StatisticRecord {
  static constexpr RecordType kType = RecordType::statistic;
  std::uint32_t kernel;
  std::uint32_t executable;
  std::uint32_t name;
  std::uint32_t description;
  std::uint32_t value;
};

struct PythonLine {
  std::uint32_t file;  // A name; 0 where there is no such line.
  std::uint32_t function;
  std::uint32_t line;
};

// Where a thread was in its Python code.
struct PythonSiteRecord {
  static constexpr RecordType kType = RecordType::python_site;
  std::uint32_t id;
  std::uint32_t thread;
  PythonLine own;      // The innermost line outside installed packages.
  PythonLine library;  // The innermost that it reached in a package that is no GPU framework.
};

// What made a call that launches kernels.
struct OriginRecord {
  static constexpr RecordType kType = RecordType::origin;
  std::uint64_t call;
  std::uint32_t operators;     // A name: PyTorch's open operators, outermost first, NULs between.
  std::uint32_t site;          // Or 0.
  std::uint32_t forward_site;  // In a backward pass, that of the operator being differentiated.
  std::uint32_t backward_thread;  // The calling thread if it is in a backward pass; otherwise 0.
};

}  // namespace warpglass::wire
