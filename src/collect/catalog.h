#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "store/writer.h"
#include "warpglass/launch.h"

namespace warpglass::collect {

// Calls `add` with the new id if `key` had none.
template <typename Map>
store::Id id_of(Map& ids, const typename Map::key_type& key, const auto& add) {
  const auto [place, is_new] = ids.try_emplace(key, ids.size() + 1);
  if (is_new) add(place->second);
  return place->second;
}

// Gives one row, and one id, to each thing that several processes or records can name.
class Catalog {
 public:
  struct DeviceFacts {
    store::Device row;
    std::string key;  // See wire/device_key.h.
    bool has_counts = false;
  };

  explicit Catalog(store::Writer& writer) : writer_(writer) {}

  // `ordinal` tells apart a process's devices that are alike in all else.
  store::Id device(store::Device row, std::string_view key, int ordinal);
  void note_counted_launch(store::Id device) { device_facts_.at(device).has_counts = true; }
  store::Id kernel(std::string_view api, std::string_view name, std::uint64_t code_hash);
  store::Id call_name(std::string_view name);
  store::Id shape(const LaunchShape& shape);

  void skip(store::Id kernel, const std::string& reason, const std::string& remedy);
  // Notices with the same code and text become one, and their counts add up. A "{}" in the text of
  // a tally stands for that sum.
  void notice(store::Notice row);
  void tally(store::Notice row);
  bool has_notice(std::string_view code) const;
  void write_notices();

  const std::map<store::Id, DeviceFacts>& devices() const { return device_facts_; }
  const std::string& kernel_name(store::Id kernel) const;
  const std::vector<store::KernelName>& kernels() const { return kernel_rows_; }
  bool has_skip(store::Id kernel, const std::string& reason) const {
    return skips_.contains({kernel, reason});
  }

 private:
  struct Pending {
    store::Notice row;
    bool is_tally = false;
  };

  void add_notice(Pending pending);

  store::Writer& writer_;
  std::map<std::tuple<std::string, std::string, std::string, std::string, int>, store::Id> devices_;
  std::map<store::Id, DeviceFacts> device_facts_;
  std::map<std::tuple<std::string, std::string, std::uint64_t>, store::Id> kernels_;
  std::vector<store::KernelName> kernel_rows_;
  std::map<std::string, store::Id> call_names_;
  std::map<std::pair<decltype(LaunchShape::lanes), decltype(LaunchShape::group)>, store::Id>
      shapes_;
  std::set<std::pair<store::Id, std::string>> skips_;
  std::vector<Pending> notices_;
};

}  // namespace warpglass::collect
