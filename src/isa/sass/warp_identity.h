// Code that finds out which warp runs it, and whether that one is to be measured.
#pragma once

#include <array>

#include "isa/recording.h"
#include "isa/sass/steps.h"

namespace warpglass::sass {

inline constexpr std::uint32_t kCoreSlotShift = 8;  // In Special::place.

Special along(Special x, int dimension);

// The parts of an index in three dimensions. The linear one ends up in the first register.
using IndexScratch = std::array<Reg, 5>;

void fetch_group(Steps& steps, const IndexScratch& scratch);
Reg join_index(Steps& steps, const IndexScratch& scratch);
// Leaves the group's size in x and y in scratch[3] and scratch[1].
Reg find_warp_in_group(Steps& steps, const IndexScratch& scratch);

using GroupSize = std::array<Reg, 3>;

void fetch_group_size(Steps& steps, const GroupSize& to);
// Writes it to the wire::ProbeControl that lies `distance` beyond the address in `control`.
void tell_group_size(Steps& steps, Reg control, const GroupSize& size, Pred guard,
                     std::uint32_t distance = 0);

// The core and the slot, as in wire/probe_buffer.h.
void find_location(Steps& steps, Reg to, Reg temporary);
// Just its two sources, so that other fetches can join these.
void fetch_location(Steps& steps, Reg core, Reg place);

// Returns a predicate that holds where `within` does and the warp is in the scope: `to`, or
// `within` itself if the scope is whole.
Pred narrow_to_scope(Steps& steps, const isa::Scope& scope, Pred within, Pred to, Reg temporary);
// Likewise for the sample. `control` holds the address of the wire::ProbeControl.
Pred narrow_to_sample(Steps& steps, Reg control, Pred within, Pred to, const IndexScratch& scratch);

// Sets `to` in the highest lane of `mask` alone, and leaves that lane's number in `lane`.
void choose_leader(Steps& steps, Pred to, Reg mask, Reg lane, Reg temporary);

}  // namespace warpglass::sass
