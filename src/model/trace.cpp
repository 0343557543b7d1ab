#include "warpglass/trace.h"

#include <array>
#include <cstring>
#include <limits>
#include <vector>

#include "model/trace_chunks.h"

namespace warpglass {
namespace {

using namespace trace_format;
using Cause = TraceError::Cause;

constexpr Level last_of(Level /*any*/) {
  return Level::portable;
}
constexpr Place last_of(Place /*any*/) {
  return Place::exit;
}
constexpr OpClass last_of(OpClass /*any*/) {
  return OpClass::control;
}
constexpr DataType last_of(DataType /*any*/) {
  return DataType::f4;
}
constexpr AccessKind last_of(AccessKind /*any*/) {
  return AccessKind::atomic;
}
constexpr MemorySpace last_of(MemorySpace /*any*/) {
  return MemorySpace::generic;
}

// Reads a chunk's body. Throws Fault.
class Cursor {
 public:
  Cursor() = default;
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) throw_damaged("a chunk ends within its contents");
    const std::string_view part = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return part;
  }

  std::uint8_t byte() { return static_cast<std::uint8_t>(take(1)[0]); }

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint8_t part = byte();
      value |= std::uint64_t{part & 0x7fU} << shift;
      if (part < 0x80) return value;
    }
    throw_damaged("a number is too long");
  }

  std::uint64_t difference() { return unfold_sign(number()); }

  template <typename T>
  void get(T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = named<T>(take(number()));
    } else if constexpr (std::is_integral_v<T>) {
      const std::uint64_t wide = number();
      if (wide > std::uint64_t{std::numeric_limits<T>::max()})
        throw_damaged("a number is too large");
      value = static_cast<T>(wide);
    } else {
      std::apply([this](auto&... field) { (get(field), ...); }, fields(value));
    }
  }
  void get(std::string& text) { text = take(number()); }
  template <typename T>
  void get(std::optional<T>& value) {
    number() != 0 ? get(value.emplace()) : value.reset();
  }

 private:
  template <typename Enum>
  static Enum named(std::string_view name) {
    for (int code = 0; code <= static_cast<int>(last_of(Enum{})); ++code) {
      if (name_of(static_cast<Enum>(code)) == name) return static_cast<Enum>(code);
    }
    throw_damaged("it uses a name that this version does not know");
  }

  std::string_view rest_;
};

// Walks the records of one chunk.
class RecordDecoder {
 public:
  void start(std::string_view body, std::size_t sites) {
    Cursor whole(body);
    heads_ = Cursor(whole.take(whole.number()));
    lanes_ = Cursor(whole.rest());
    record_ = {};
    clock_ = 0;
    ++chunk_;
    bases_.resize(sites);
  }

  bool at_end() const { return heads_.rest().empty(); }

  const TraceRecord& next(const std::deque<TraceSite>& sites) {
    const std::uint64_t id = heads_.number();
    if (id >= bases_.size()) throw_damaged("a record names a site that the file lacks");
    point_at(sites[id]);
    const std::uint8_t flags = heads_.byte();
    if (flags >= 2 * has_values || (flags & (strided | scattered)) == (strided | scattered)) {
      throw_damaged("a record has flags that mean nothing");
    }
    if ((flags & new_warp) != 0) read_warp();
    if ((flags & new_mask) != 0) record_.mask = heads_.number();
    if (record_.mask == 0) throw_damaged("a record has no lanes");
    record_.clock.reset();
    if ((flags & has_clock) != 0) record_.clock = clock_ += heads_.difference();
    record_.addresses = {};
    if ((flags & (strided | scattered)) != 0) read_addresses(flags, base_of(id));
    record_.values = {};
    if ((flags & has_values) != 0) read_values();
    if (at_end() && !lanes_.rest().empty()) throw_damaged("a chunk is longer than its records");
    return record_;
  }

 private:
  struct Base {
    std::uint64_t chunk = 0;
    std::uint64_t address = 0;
  };

  // Each chunk starts them at 0, and may have far fewer records than there are sites.
  std::uint64_t& base_of(std::size_t site) {
    if (bases_[site].chunk != chunk_) bases_[site] = {chunk_};
    return bases_[site].address;
  }

  void point_at(const TraceSite& site) {
    record_.site = &site;
    record_.place = site.place;
    record_.block = site.block ? &*site.block : nullptr;
    const bool has_instruction = site.instruction && site.place == Place::instruction;
    record_.instruction = has_instruction ? &*site.instruction : nullptr;
    record_.access = site.access ? &*site.access : nullptr;
  }

  void read_warp() {
    record_.warp.group += static_cast<std::uint32_t>(heads_.difference());
    heads_.get(record_.warp.index);
    heads_.get(record_.warp.core);
    heads_.get(record_.warp.slot);
  }

  void read_addresses(std::uint8_t flags, std::uint64_t& base) {
    const std::span addresses = std::span(addresses_).first(record_.lanes());
    record_.addresses = addresses;
    base += heads_.difference();
    if ((flags & strided) != 0) {
      const std::uint64_t stride = addresses.size() > 1 ? heads_.difference() : 0;
      for (std::size_t i = 0; i < addresses.size(); ++i) addresses[i] = base + i * stride;
      return;
    }
    const std::uint8_t shift = heads_.byte();
    const std::uint8_t size = heads_.byte();
    if (shift > 63 || size > 8) throw_damaged("a record's offsets cannot be right");
    for (std::uint64_t& address : addresses) {
      std::uint64_t offset = 0;
      std::memcpy(&offset, lanes_.take(size).data(), size);
      address = base + (offset << shift);
    }
  }

  void read_values() {
    if (record_.instruction == nullptr || !record_.instruction->value) {
      throw_damaged("a record has values that its site lacks");
    }
    const ValueShape& shape = *record_.instruction->value;
    const std::uint64_t size = std::uint64_t{shape.element_bytes()} * shape.width;
    const std::string_view bytes = lanes_.take(size * record_.lanes());
    const std::size_t words = (size + 7) / 8;
    values_.assign(words * record_.lanes(), 0);
    for (std::size_t i = 0; i < record_.lanes() && size > 0; ++i) {
      std::memcpy(&values_[i * words], bytes.data() + i * size, size);
    }
    record_.values = values_;
  }

  Cursor heads_;
  Cursor lanes_;
  TraceRecord record_;
  std::uint64_t clock_ = 0;
  std::uint64_t chunk_ = 0;
  std::vector<Base> bases_;  // By site.
  std::array<std::uint64_t, 64> addresses_{};
  std::vector<std::uint64_t> values_;
};

TraceError error_of(const Fault& fault, const std::string& path, std::uint64_t records) {
  const std::string after =
      records > 0 ? " after " + std::to_string(records) + " records" : " before its first record";
  switch (fault.cause) {
    case Cause::unreadable:
      return {fault.cause, "cannot read " + path + ": " + fault.detail};
    case Cause::foreign:
      return {fault.cause, path + " is not a Warpglass trace"};
    case Cause::newer:
      return {fault.cause, path + " comes from a newer Warpglass: " + fault.detail};
    case Cause::truncated:
      return {fault.cause, path + " is truncated: it ends" + after};
    default:
      return {fault.cause, path + " is damaged" + after + ": " + fault.detail};
  }
}

}  // namespace

class TraceReader::State {
 public:
  explicit State(const std::string& path) : path_(path), chunks_(path) {
    if (next_chunk() != Chunk::header) throw_damaged("it does not start with its header");
    Cursor(chunks_.body()).get(header);
  }

  const TraceRecord* next() {
    if (fault_) throw error_of(*fault_, path_, records_);
    try {
      while (decoder_.at_end() && !has_ended_) read_chunk();
      if (has_ended_) return nullptr;
      const TraceRecord& record = decoder_.next(sites);
      ++records_;
      return &record;
    } catch (const Fault& fault) {
      throw error_of(fault_.emplace(fault), path_, records_);
    }
  }

  TraceHeader header;
  std::deque<TraceSite> sites;
  std::uint64_t lost_records = 0;

 private:
  Chunk next_chunk() {
    const std::optional<Chunk> kind = chunks_.next();
    if (!kind) throw Fault{Cause::truncated};
    return *kind;
  }

  // Kinds that a later version adds are passed over.
  void read_chunk() {
    const Chunk kind = next_chunk();
    if (kind == Chunk::header) throw_damaged("it has a second header");
    if (kind == Chunk::sites) read_sites();
    if (kind == Chunk::records) decoder_.start(chunks_.body(), sites.size());
    if (kind == Chunk::end) read_end();
  }

  void read_sites() {
    site_bytes_ += chunks_.body().size();
    for (Cursor body(chunks_.body()); !body.rest().empty();) {
      const std::string excess = excess_of_sites(sites.size() + 1, site_bytes_);
      if (!excess.empty()) throw_damaged("it has " + excess + ", which Warpglass never writes");
      TraceSite site{.id = static_cast<std::uint32_t>(sites.size())};
      body.get(site);
      sites.push_back(std::move(site));
    }
  }

  void read_end() {
    Cursor body(chunks_.body());
    if (body.number() != records_) throw_damaged("it should hold another number of records");
    lost_records = body.number();
    if (chunks_.next()) throw_damaged("it goes on after its end");
    has_ended_ = true;
  }

  std::string path_;
  ChunkReader chunks_;
  RecordDecoder decoder_;
  std::uint64_t records_ = 0;
  std::uint64_t site_bytes_ = 0;
  bool has_ended_ = false;
  std::optional<Fault> fault_;
};

TraceReader::TraceReader(const std::string& path) {
  try {
    state_ = std::make_unique<State>(path);
  } catch (const Fault& fault) {
    throw error_of(fault, path, 0);
  }
}

TraceReader::TraceReader(TraceReader&&) noexcept = default;
TraceReader& TraceReader::operator=(TraceReader&&) noexcept = default;
TraceReader::~TraceReader() = default;

const TraceHeader& TraceReader::header() const {
  return state_->header;
}

const TraceRecord* TraceReader::next() {
  return state_->next();
}

const std::deque<TraceSite>& TraceReader::sites() const {
  return state_->sites;
}

std::uint64_t TraceReader::lost_records() const {
  return state_->lost_records;
}

std::string_view name_of(Place place) {
  constexpr std::array<std::string_view, 4> kNames{"instruction", "block", "entry", "exit"};
  return kNames.at(static_cast<std::size_t>(place));
}

}  // namespace warpglass
