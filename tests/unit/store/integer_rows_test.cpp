// SQLite lays the pages out, and its own queries say what they hold.
#include "store/integer_rows.h"

#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "base/files.h"
#include "store/rows_by_time.h"

namespace warpglass::store {
namespace {

struct Row {
  std::int64_t id = 0;
  std::optional<std::int64_t> first;
  std::int64_t second = 0;
  std::optional<std::int64_t> lacking;

  static auto fields(auto& r) { return std::tie(r.id, r.first, r.second, r.lacking); }
  bool operator==(const Row&) const = default;
};

class IntegerRowsOf : public testing::TestWithParam<int> {
 protected:
  // Numbers of every width and sign, inserted out of order, and with gaps between the keys.
  void make(const std::string& afterwards = "") const {
    Database(path_, Database::Mode::write, "writing", "")
        .execute("PRAGMA synchronous = OFF; PRAGMA page_size = " + std::to_string(GetParam()) +
                 "; CREATE TABLE t (id INTEGER PRIMARY KEY, first INT, second INT);"
                 "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 9999)"
                 " INSERT INTO t SELECT i * 7919 % 10007 * 3 - 50, nullif(1 << i % 64, 4),"
                 " ~(1 << i % 64) - i % 2 FROM n;"
                 "DELETE FROM t WHERE id BETWEEN 9000 AND 12000;" +
                 afterwards);
  }
  Database open() const { return {path_, Database::Mode::read, "a.db is damaged", ""}; }

  base::TemporaryDirectory folder_;
  std::filesystem::path path_ = folder_.path() / "a.db";
};

TEST_P(IntegerRowsOf, ComeByTimeAsAQuerySortsThem) {
  struct Item {
    Nanoseconds start_ns = 0;
    Id key = 0;
  };
  // Two threads' rows in turns, with ties, and a few that began long before they were stored.
  make("UPDATE t SET second = iif(id % 1001 = 0, id % 7, id % 9000 / 10 + id % 4)");
  const Database database = open();
  RowsByTime<Item> rows(database, "t", [](IntegerRows& each) {
    return Item{each.row<Row>().second, each.key()};
  });
  for (Statement query(database, "SELECT second, id FROM t ORDER BY 1, 2"); query.step();) {
    Item wanted;
    query.read(std::tie(wanted.start_ns, wanted.key));
    ASSERT_EQ(rows.time(), wanted.start_ns);
    ASSERT_EQ(rows.take().key, wanted.key);
  }
  EXPECT_EQ(rows.time(), rows.kEnd);
}

TEST_P(IntegerRowsOf, AreThoseOfAQuery) {
  make();
  const Database database = open();
  std::vector<Row> wanted;
  for (Statement query(database, "SELECT * FROM t"); query.step();) {
    query.read(Row::fields(wanted.emplace_back()));
  }
  ASSERT_GT(wanted.size(), 8000U);
  IntegerRows rows(database, "t");
  std::vector<Row> found;
  while (rows.step()) found.push_back(rows.row<Row>());
  EXPECT_TRUE(found == wanted);

  for (const std::int64_t stride : {1, 3, 14, 4999}) {
    for (std::int64_t i = 0; i < 31'000; ++i) {
      const std::int64_t key = i * stride % 31'000 - 100;
      const auto row = std::ranges::lower_bound(wanted, key, {}, &Row::id);
      ASSERT_EQ(rows.find(key), row != wanted.end() && row->id == key) << key;
      ASSERT_TRUE(row == wanted.end() || rows.row<Row>() == *row) << key;
    }
  }
}

TEST_P(IntegerRowsOf, MayBeNone) {
  make("DELETE FROM t");
  const Database database = open();
  IntegerRows rows(database, "t");
  EXPECT_FALSE(rows.step());
  EXPECT_FALSE(rows.find(1));
  EXPECT_THROW(IntegerRows(database, "u"), base::Error);
}

TEST_P(IntegerRowsOf, HoldNoText) {
  make("UPDATE t SET second = 'a'");
  const Database database = open();
  IntegerRows rows(database, "t");
  ASSERT_TRUE(rows.step());
  EXPECT_THROW(rows.row<Row>(), base::Error);
}

TEST_P(IntegerRowsOf, ADamagedFileAreReadOrRefused) {
  make();
  const std::string whole = base::read_file(path_);
  std::mt19937 random(GetParam());
  int refusals = 0;
  for (int round = 0; round < 40; ++round) {
    std::string bytes = whole;
    for (int i = 0; i < 50; ++i) {
      bytes[GetParam() + random() % (bytes.size() - GetParam())] = static_cast<char>(random());
    }
    base::write_file(path_, bytes);
    try {
      const Database database = open();
      IntegerRows rows(database, "t");
      while (rows.step()) rows.row<Row>();
      for (std::int64_t key = 0; key < 30'000; key += 97) rows.find(key);
    } catch (const base::Error& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("a.db is damaged: "));
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 0);
}

INSTANTIATE_TEST_SUITE_P(PageSizes, IntegerRowsOf, testing::Values(512, 4096, 65536));

}  // namespace
}  // namespace warpglass::store
