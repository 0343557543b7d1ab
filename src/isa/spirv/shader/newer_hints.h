// Some extensions only annotate a module, and are newer than the SPIRV-Tools that we may be built
// with. Their instructions are set aside while we read, rewrite and validate it.
#pragma once

#include <string>
#include <string_view>

#include "isa/spirv/module.h"

namespace warpglass::isa::spirv {

class NewerHints {
 public:
  // Returns the module without them.
  std::string take_from(std::string_view bytes);
  // The types and constants that they name.
  std::vector<Id> uses() const;
  // Those whose subject is still there.
  void put_into(Module& module) const;
  std::string bytes() const;

 private:
  std::vector<Op> ops_;
};

}  // namespace warpglass::isa::spirv
