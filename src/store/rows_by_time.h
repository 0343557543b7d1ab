// The rows of a table of integers in the order of a time, and else as they are stored. Each
// thread's rows are stored nearly in order, so this merges stretches of rows, and holds only those
// that overlap.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <vector>

#include "store/integer_rows.h"
#include "store/rows.h"

namespace warpglass::store {

// An `Item` has a `start_ns`.
template <typename Item>
class RowsByTime {
 public:
  static constexpr Nanoseconds kEnd = std::numeric_limits<Nanoseconds>::max();
  using Read = std::function<Item(IntegerRows&)>;

  RowsByTime(const Database& database, const char* table, Read read = &IntegerRows::row<Item>)
      : rows_(database, table), read_(std::move(read)) {
    while (rows_.step()) {
      if (waiting_.empty() || waiting_.back().size == kStretchRows)
        waiting_.push_back({rows_.key()});
      Stretch& stretch = waiting_.back();
      stretch.next_ns = std::min(stretch.next_ns, read_(rows_).start_ns);
      ++stretch.size;
    }
    std::ranges::sort(waiting_, is_later);
    open_due();
  }

  // Of the next row; kEnd after the last.
  Nanoseconds time() const { return open_.empty() ? kEnd : open_.front().next_ns; }

  Item take() {
    std::ranges::pop_heap(open_, is_later);
    std::vector<Item>& items = open_.back().items;
    const Item item = items.back();
    items.pop_back();
    if (items.empty()) {
      open_.pop_back();
    } else {
      // One long range can keep its stretch open for the whole run.
      if (items.size() < items.capacity() / 8) items = std::vector<Item>(items);
      open_.back().next_ns = items.back().start_ns;
      std::ranges::push_heap(open_, is_later);
    }
    open_due();
    return item;
  }

 private:
  static constexpr std::size_t kStretchRows = 512;

  struct Stretch {
    Id first_key = 0;
    std::size_t size = 0;
    Nanoseconds next_ns = kEnd;
    std::vector<Item> items;  // Once it is open; the next comes last.
  };

  static bool is_later(const Stretch& a, const Stretch& b) {
    return std::tie(a.next_ns, a.first_key) > std::tie(b.next_ns, b.first_key);
  }

  void open_due() {
    for (; !waiting_.empty() && waiting_.back().next_ns <= time(); waiting_.pop_back()) {
      Stretch& stretch = waiting_.back();
      std::vector<Item>& items = stretch.items;
      items.reserve(stretch.size);
      rows_.skip_to(stretch.first_key);
      while (items.size() < stretch.size && rows_.step()) items.push_back(read_(rows_));
      if (items.empty()) continue;  // The keys of a damaged file need not rise.
      if (!std::ranges::is_sorted(items, {}, &Item::start_ns)) {
        std::ranges::stable_sort(items, {}, &Item::start_ns);
      }
      std::ranges::reverse(items);
      open_.push_back(std::move(stretch));
      std::ranges::push_heap(open_, is_later);
    }
  }

  IntegerRows rows_;
  Read read_;
  std::vector<Stretch> waiting_;  // The next comes last.
  std::vector<Stretch> open_;     // A heap.
};

}  // namespace warpglass::store
