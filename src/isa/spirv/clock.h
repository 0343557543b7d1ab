// The clock of a target that `has_time_stamp_counter`, or a shader's.
#pragma once

#include "isa/spirv/word_code.h"

namespace warpglass::isa::spirv {

// A reading that must outlast a barrier belongs in a volatile variable. Intel's runtime takes it
// for the same in all lanes, and would keep only the last.
Id read_clock(WordCode& code);
// Earlier instructions have their results before this reading, and later ones start after it.
Id read_clock_in_order(WordCode& code);

}  // namespace warpglass::isa::spirv
