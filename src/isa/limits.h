// The most that Warpglass takes of a program's code. docs/limits.md lists these with the others.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace warpglass::isa {

struct SizeLimit {
  std::string_view what;
  std::uint64_t mebibytes = 0;
  std::string_view remedy = "split it into several with fewer kernels";

  constexpr std::uint64_t bytes() const { return mebibytes << 20; }
  void check(std::uint64_t size) const {
    if (size <= bytes()) return;
    throw base::Error(
        std::string(what) + " is larger than the limit of " + std::to_string(mebibytes) + " MiB",
        std::string(remedy));
  }
};

inline constexpr SizeLimit kSourceLimit{"its source", 64};
inline constexpr SizeLimit kSpirvLimit{"its SPIR-V module", 128};
inline constexpr SizeLimit kPtxLimit{"its PTX", 256};
inline constexpr SizeLimit kBinaryLimit{"its compiled module", 512};
inline constexpr SizeLimit kFatbinLimit{"the file", 4096,
                                        "take its cubins out with `cuobjdump -xelf all`"};

struct CountLimit {
  std::string_view subject;  // The message is "SUBJECT more than MOST UNIT".
  std::uint64_t most = 0;
  std::string_view unit;
  std::string_view remedy;

  void check(std::uint64_t count) const {
    if (count <= most) return;
    throw base::Error(
        std::string(subject) + " more than " + std::to_string(most) + " " + std::string(unit),
        std::string(remedy));
  }
};

inline constexpr CountLimit kInstructionLimit{"it has", 2'000'000, "instructions",
                                              "unroll and inline less, or split the kernel"};
// Of SPIR-V. The time that SPIRV-Tools takes to validate a function grows with their square.
inline constexpr CountLimit kBlockLimit{"a function of it has", 50'000, "blocks",
                                        "unroll and inline less, or split the kernel"};
inline constexpr CountLimit kLoopLimit{"its loops nest", 256, "deep", "join some of them into one"};
inline constexpr CountLimit kCallLimit{"its calls nest", 256, "deep", "inline some functions"};
inline constexpr CountLimit kTypeDepthLimit{"its types or constants nest", 1024, "deep",
                                            "flatten them"};
inline constexpr CountLimit kTypeMembersLimit{"a structure of it has", 1'000'000,
                                              "members, with those of the ones inside it",
                                              "keep like members in arrays"};
inline constexpr CountLimit kMetadataLimit{"its metadata nests", 64, "deep", "compile it again"};

// An instruction keeps this many of its innermost source lines.
inline constexpr std::size_t kMostInlinedFrames = 256;

}  // namespace warpglass::isa
