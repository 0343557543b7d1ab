// Tells which words of a stack can be return addresses, and which function each call can have
// reached. That is what finds frames where registers are not known.
#pragma once

#include <map>
#include <unordered_map>

#include "collect/host/address_space.h"

namespace warpglass::collect::host {

class CallSites {
 public:
  struct Site {
    Code code;             // Inside the call; empty if no call ends at the address.
    Address function = 0;  // Where the calling function starts.
    Address target = 0;    // 0 for a call through a pointer.
  };
  enum class Link : std::uint8_t { impossible, possible, certain };

  explicit CallSites(AddressSpace& space) : space_(space) {}

  // Valid until the address space has other code.
  const Site& before(Address return_address);
  // Whether that call can have led to the function that starts at `callee`, by tail calls too.
  Link link(const Site& site, Address callee);
  // 0 where it is not known.
  Address start_of_function(Address address);

 private:
  Site decode(Address return_address);
  Address past_stub(Address target);
  Link jumps_to(Address from, Address callee, int depth);

  AddressSpace& space_;
  std::uint64_t code_changes_ = 0;
  std::unordered_map<Address, Site> sites_;
  std::map<std::pair<Address, Address>, Link> links_;
};

}  // namespace warpglass::collect::host
