// How a twin's records and lifetimes get to its buffer; see wire/probe_buffer.h. Each lane
// is a warp of its own.
#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "isa/spirv/lane_ids.h"
#include "isa/spirv/probing.h"
#include "isa/spirv/target.h"
#include "isa/spirv/values.h"

namespace warpglass::isa::spirv {

// The kernel's own functions gain only straight code: whatever branches lies in new ones.
class Recorder : public RecordWriter {
 public:
  struct Job {
    const Decoded& decoded;
    const Definitions& original;  // Of the module as it was decoded.
    const Recording& recording;
    const Target& target;
    std::function<Id(WordCode&)> buffer;  // For code that runs in the entry function.
    std::size_t control_offset = 0;
    bool out_of_line = false;    // As in FlushPlan.
    bool takes_tickets = false;  // See wire::kTicketsInGroup.
  };

  Recorder(LaneVariables& variables, const Job& job);

  std::span<const RecordSite> sites() const override { return job_.recording.sites; }
  void record(WordCode& code, Id function, std::uint32_t site) override;
  void pin(WordCode& code, Id function, const Op& op) override;
  // Straight code, after which the lane makes no record unless it runs `start`.
  void silence(WordCode& code);
  // For the top of the entry function, and for each place where lanes leave it.
  void start(WordCode& code);
  void finish(WordCode& code);

 private:
  // What sites must agree on to share their functions.
  struct Form {
    bool clock = false;
    bool address = false;
    bool address_is_shared = false;
    bool value = false;
    std::size_t elements = 0;  // 0 where the value is neither kept nor tested.
    DataType element = DataType::none;
    std::uint64_t test_mask = 0;
    std::uint64_t test_bits = 0;

    auto key() const {
      return std::tie(clock, address, address_is_shared, value, elements, element, test_mask,
                      test_bits);
    }
    bool operator<(const Form& other) const { return key() < other.key(); }
  };

  void find_shared_memory();
  void record_all(WordCode& code, Place place);
  void start_records(WordCode& code);
  Id control(WordCode& code) const;
  Id group_of_lane(WordCode& code) const;
  Id place_in_group(WordCode& code) const;
  Triple size_of_groups(WordCode& code) const;
  Id take_lane(Procedure& code) const;
  Words with_lane(Id lane, Words arguments) const;
  Id member(WordCode& code, Id lane, std::uint32_t index) const;
  Id lane_control(WordCode& code, Id lane) const;
  Id steady_address(WordCode& code, Id lane, Id address) const;
  Inlining inlining() const;

  Id write_filter(const Form& form);
  Id write_appender(const Form& form);
  void append(WordCode& code, Id lane, const std::vector<Id>& words) const;
  void report_cuts(WordCode& code);
  void leave_lifetime(WordCode& code, Id end);
  void leave_shape(WordCode& code);

  LaneVariables& variables_;
  Builder& builder_;
  const Job job_;
  const Id entry_;
  std::vector<Id> shared_memory_;  // Pointers in the entry function.
  Id lane_type_ = 0;               // A pointer to the lane's state.
  std::map<Id, Id> lanes_;         // That pointer as each function knows it.
  Id start_clock_ = 0;             // These two are variables.
  Id ticket_ = 0;
  std::map<std::pair<Id, Id>, Id> sinks_;  // By function and type.
  std::map<Form, Id> filters_;
};

}  // namespace warpglass::isa::spirv
