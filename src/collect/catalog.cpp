#include "collect/catalog.h"

#include <algorithm>

#include "collect/filter.h"

namespace warpglass::collect {

store::Id Catalog::device(store::Device row, std::string_view key, int ordinal) {
  const std::string own(key);
  return id_of(devices_, {row.api, row.name, row.driver, own, ordinal}, [&](store::Id id) {
    row.id = id;
    writer_.add(row);
    device_facts_[id] = {row, own};
  });
}

store::Id Catalog::kernel(std::string_view api, std::string_view name, std::uint64_t code_hash) {
  store::KernelName row{0, std::string(api), std::string(name), code_hash};
  return id_of(kernels_, {row.api, row.name, code_hash}, [&](store::Id id) {
    row.id = id;
    writer_.add(row);
    writer_.add(store::KernelHash{id, kernel_hash(row.name, code_hash)});
    kernel_rows_.push_back(row);
  });
}

const std::string& Catalog::kernel_name(store::Id kernel) const {
  return kernel_rows_.at(static_cast<std::size_t>(kernel - 1)).name;
}

store::Id Catalog::call_name(std::string_view name) {
  const std::string text(name);
  return id_of(call_names_, text, [&](store::Id id) { writer_.add(store::CallName{id, text}); });
}

store::Id Catalog::shape(const LaunchShape& shape) {
  return id_of(shapes_, {shape.lanes, shape.group}, [&](store::Id id) {
    writer_.add(store::Shape{id, shape.lanes, shape.group});
  });
}

void Catalog::skip(store::Id kernel, const std::string& reason, const std::string& remedy) {
  if (skips_.emplace(kernel, reason).second) writer_.add(store::Skip{kernel, reason, remedy});
}

void Catalog::notice(store::Notice row) {
  add_notice({std::move(row), false});
}

void Catalog::tally(store::Notice row) {
  if (row.count > 0) add_notice({std::move(row), true});
}

void Catalog::add_notice(Pending pending) {
  for (Pending& known : notices_) {
    if (known.row.code == pending.row.code && known.row.text == pending.row.text) {
      known.row.count += pending.row.count;
      return;
    }
  }
  notices_.push_back(std::move(pending));
}

bool Catalog::has_notice(std::string_view code) const {
  return std::any_of(notices_.begin(), notices_.end(),
                     [&](const Pending& pending) { return pending.row.code == code; });
}

void Catalog::write_notices() {
  for (auto& [row, is_tally] : notices_) {
    if (is_tally) row.text.replace(row.text.find("{}"), 2, std::to_string(row.count));
    writer_.add(row);
  }
  notices_.clear();
}

}  // namespace warpglass::collect
