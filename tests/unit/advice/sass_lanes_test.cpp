// Addresses that are read from nvcc's code, against the same expressions run on the host.
#include <gtest/gtest.h>

#include "analysis/cost/reuse.h"
#include "isa/sass/decode.h"
#include "unit/advice/indices.h"
#include "unit/sass/nvdisasm.h"

namespace warpglass::analysis::lanes {
namespace {

constexpr int kWidth = 16;
constexpr LaunchShape kShape{{1024, 1024, 1}, {kWidth, 4, 1}};

class SassLanes : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    const std::string path = std::string(WARPGLASS_CUBINS "/").append(GetParam()).append(".cubin");
    if (!std::filesystem::exists(path)) GTEST_SKIP() << "nvcc lacks this target";
    bytes_ = base::read_file(path);
    texts_ = sass::texts_by_kernel(sass::nvdisasm({"-c", "-gi"}, bytes_));
  }

  LaneValue stored_at(const std::string& name) const {
    const sass::CubinKernel cubin(bytes_, name);
    const Kernel kernel = sass::decode(cubin, sass::parse_listing(texts_.at(name), cubin));
    const std::vector<double> once(kernel.instructions.size(), 1);
    const Walk found =
        walk(*sass_machine(kernel, kShape), kernel, engine::ControlFlow(kernel), once, once);
    const auto store = std::ranges::find_if(kernel.instructions, &Instruction::is_store);
    return found.addresses.at(store->id);
  }

  // `n` is made up, so it is read off the kernel whose rows are that far apart.
  void expect_like(const char* name, long long (*index)(int, int, int, int, int, int)) const {
    const LaneValue rows = stored_at("rows");
    const LaneValue address = stored_at(name);
    ASSERT_TRUE(address.is_known()) << name;
    for (int world = 0; world < 2; ++world) {
      const auto n =
          static_cast<int>(cost::distance(rows.at(world, 0), rows.at(world, kNextRow)) / 4);
      ASSERT_GT(n, 1024);
      const auto host = [&](int lane) {
        return 4 * index(lane % kWidth, lane / kWidth, world + 1, world + 1, kWidth, n);
      };
      for (int lane = 0; lane < 32; ++lane) {
        ASSERT_EQ(cost::distance(address.at(world, 0), address.at(world, lane)),
                  host(lane) - host(0))
            << name << ", lane " << lane;
      }
    }
  }

 private:
  std::string bytes_;
  std::map<std::string, std::string> texts_;
};

TEST_P(SassLanes, LieAsTheSourceSays) {
#define EXPECT_LIKE(name, index)                                                                 \
  expect_like(#name, []([[maybe_unused]] int x, [[maybe_unused]] int y, [[maybe_unused]] int gx, \
                        [[maybe_unused]] int gy, [[maybe_unused]] int w,                         \
                        [[maybe_unused]] int n) { return static_cast<long long>(index); });
  FOR_EACH_INDEX(EXPECT_LIKE)
  EXPECT_FALSE(stored_at("from_data").is_known());
  EXPECT_FALSE(stored_at("under_a_mask").is_known());
}

INSTANTIATE_TEST_SUITE_P(Generations, SassLanes, testing::Values("sm_75", "sm_90", "sm_120"));

}  // namespace
}  // namespace warpglass::analysis::lanes
