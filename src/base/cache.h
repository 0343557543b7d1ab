#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace warpglass::base {

// Results of slow steps, kept on disk between runs and safe to share between processes. It never
// fails: a damaged entry is a miss, and a full or untrusted folder only makes runs slower.
class Cache {
 public:
  using Inputs = std::initializer_list<std::string_view>;
  static constexpr std::uint64_t kDefaultCapacity = std::uint64_t{1} << 30;

  // `version` names the code that fills the cache: no other version's entries are ever returned.
  Cache(std::filesystem::path folder, std::string version,
        std::uint64_t capacity = kDefaultCapacity);
  // $WARPGLASS_CACHE_DIR, else $XDG_CACHE_HOME/warpglass, for this very build of the program.
  static Cache for_user();

  // `inputs` are the step's name and everything that its result depends on.
  std::optional<std::string> find(Inputs inputs) const;
  void store(Inputs inputs, std::string_view value) const;
  // Processes that want one missing entry take turns, so it is made once.
  std::string find_or_make(Inputs inputs, const std::function<std::string()>& make) const;

  const std::filesystem::path& folder() const { return folder_; }

 private:
  std::filesystem::path entry_path(Inputs inputs) const;
  void evict_oldest() const;

  std::filesystem::path folder_;
  std::string version_;
  std::uint64_t capacity_;
};

}  // namespace warpglass::base
