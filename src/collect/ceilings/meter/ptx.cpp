#include "collect/ceilings/meter/ptx.h"

#include <functional>

namespace warpglass::collect::meter::ptx {
namespace {

using std::string;
using std::to_string;

constexpr int kWarpLanes = 32;
constexpr int kChains = 8;  // Of instructions that do not wait for each other.
constexpr int kLoads = kStepBytes / kGroupLanes / 16;

string repeat(int count, const std::function<string(int)>& each) {
  string text;
  for (int i = 0; i < count; ++i) text += each(i);
  return text;
}

// "{x4, x5, x6, x7}".
string registers(const string& name, int first, int count) {
  return "{" +
         repeat(count, [&](int i) { return (i > 0 ? ", " : "") + name + to_string(first + i); }) +
         "}";
}

string entry(const string& name, const string& body) {
  return "\n.visible .entry " + name +
         "(.param .u64 p_data, .param .u32 p_rounds, .param .u32 p_mask, .param .u32 p_hop)\n"
         ".reqntid " +
         to_string(kGroupLanes) + R"(
{
  .reg .b32 rounds, mask, hop, lane, at, word;
  .reg .b64 data, address;
  .reg .pred p;
  ld.param.u64 data, [p_data]; cvta.to.global.u64 data, data;
  ld.param.u32 rounds, [p_rounds]; ld.param.u32 mask, [p_mask]; ld.param.u32 hop, [p_hop];
  mov.u32 lane, %tid.x;
)" + body +
         "  ret;\n}\n";
}

string loop(const string& body) {
  return "again: .pragma \"nounroll\";\n" + body +
         "  sub.u32 rounds, rounds, 1; setp.ne.u32 p, rounds, 0; @p bra again;\n";
}

// The compiler cannot know that no launch has this mask, and so must compute the registers.
string keep(const string& name, int count, int bits) {
  return "  setp.eq.u32 p, mask, 1;\n" + repeat(count, [&](int i) {
           return "  @p st.global.b" + to_string(bits) + " [data + " + to_string(8 * i) + "], " +
                  name + to_string(i) + ";\n";
         });
}

// Values that differ and that the compiler cannot know, near `base`.
string declare(const string& name, int count, int bits, std::uint32_t base) {
  return "  .reg .b" + to_string(bits) + " " + name + "<" + to_string(count) + ">;\n" +
         repeat(count, [&](int i) {
           const string own = name + to_string(i);
           return "  add.u32 word, lane, " + to_string(base + i) + "; " +
                  (bits == 64 ? "mov.b64 " + own + ", {word, word};\n"
                              : "mov.b32 " + own + ", word;\n");
         });
}

// As any floating-point type, or pair of them, this is a normal number below 1.
constexpr std::uint32_t kSmall = 0x38003800;

void add_arithmetic(Module& module, const string& roof, const string& type, int bits, int width) {
  constexpr int kInRound = 256;
  const string work = repeat(kInRound, [&](int i) {
    const string x = "x" + to_string(i % kChains);
    return "  fma.rn." + type + " " + x + ", " + x + ", a0, a1;\n";
  });
  module.text += entry("peak_" + roof, declare("x", kChains, bits, kSmall) +
                                           declare("a", 2, bits, kSmall + kChains) + loop(work) +
                                           keep("x", kChains, bits));
  module.kernels.push_back({"peak_" + roof, roof, 2.0 * kInRound * width});
}

// Where no one unit takes an instruction in every cycle, two together do.
void add_issue(Module& module) {
  constexpr int kPairs = 128;
  const string work = repeat(kPairs, [](int i) {
    const auto of = [i](const char* name, int ahead) {
      return name + to_string((i + ahead) % kChains);
    };
    return "  fma.rn.f32 " + of("x", 0) + ", " + of("x", 0) + ", a0, a1; lop3.b32 " + of("y", 0) +
           ", " + of("y", 0) + ", " + of("y", 1) + ", hop, 0xca;\n";
  });
  module.text +=
      entry("peak_issue", declare("x", kChains, 32, kSmall) + declare("y", kChains, 32, 0) +
                              declare("a", 2, 32, kSmall + kChains) + loop(work) +
                              keep("x", kChains, 32) + keep("y", kChains, 32));
  module.kernels.push_back({"peak_issue", "instructions", 2.0 * kPairs / kWarpLanes});
}

struct Matrix {
  string roof;
  int m = 0;
  int n = 0;
  int k = 0;
  string types;
  // Registers for each lane.
  int a = 0;
  int b = 0;
  int sum = 0;

  string shape() const { return "m" + to_string(m) + "n" + to_string(n) + "k" + to_string(k); }
  string kernel() const { return roof + "_" + shape(); }
  double flops() const { return 2.0 * m * n * k; }
};

void add_warp_matrix(Module& module, const Matrix& matrix, const string& operation = "mma") {
  constexpr int kSums = 4;
  constexpr int kInRound = 32;
  const int bits = matrix.roof == "tensor_f64" ? 64 : 32;
  const string work = repeat(kInRound, [&](int i) {
    const string sum = registers("x", i % kSums * matrix.sum, matrix.sum);
    return "  " + operation + ".sync.aligned." + matrix.shape() + ".row.col." + matrix.types + " " +
           sum + ", " + registers("a", 0, matrix.a) + ", " + registers("b", 0, matrix.b) + ", " +
           sum + ";\n";
  });
  module.text += entry(matrix.kernel(), declare("x", kSums * matrix.sum, bits, kSmall) +
                                            declare("a", matrix.a, bits, kSmall + 64) +
                                            declare("b", matrix.b, bits, kSmall + 96) + loop(work) +
                                            keep("x", kSums * matrix.sum, bits));
  module.kernels.push_back({matrix.kernel(), matrix.roof, kInRound * matrix.flops() / kWarpLanes});
}

// Declares `tile`, of kStepBytes, and fills it.
string shared_tile() {
  return "  .shared .align 128 .b8 tile[" + to_string(kStepBytes) + "];\n" +
         "  mov.u32 at, tile; mad.lo.u32 at, lane, 16, at; add.u32 word, lane, " +
         to_string(kSmall) + ";\n" + repeat(kLoads, [](int i) {
           return "  st.shared.v4.b32 [at + " + to_string(i * kGroupLanes * 16) +
                  "], {word, word, word, word};\n";
         });
}

// Four warps multiply a matrix in their registers by one in shared memory. Its descriptor holds the
// address, and 128 and 256 bytes as the strides between its blocks, all in units of 16.
void add_group_matrix(Module& module, const Matrix& matrix, const string& options) {
  constexpr int kInRound = 8;
  const string start = shared_tile() + R"(
  fence.proxy.async; bar.sync 0;
  mov.u32 word, tile; bfe.u32 word, word, 4, 14; or.b32 word, word, 0x80000;
  mov.u32 at, 16; mov.b64 address, {word, at};
  setp.eq.u32 adds, 0, 0;
)";
  string product = "  wgmma.mma_async.sync.aligned." + matrix.shape() + "." + matrix.types + " " +
                   registers("x", 0, matrix.sum) + ", " + registers("a", 0, matrix.a) +
                   ", address, adds, " + options + ";\n";
  const string work = "  wgmma.fence.sync.aligned;\n" +
                      repeat(kInRound, [&](int) { return product; }) +
                      "  wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;\n";
  module.text +=
      entry(matrix.kernel(), "  .reg .pred adds;\n" + start + declare("x", matrix.sum, 32, kSmall) +
                                 declare("a", matrix.a, 32, kSmall + 256) + loop(work) +
                                 keep("x", matrix.sum, 32));
  module.kernels.push_back({matrix.kernel(), matrix.roof, kInRound * matrix.flops() / kGroupLanes});
}

// `access` is given the registers and the place of each of a round's 16-byte accesses.
string each_access(const string& base,
                   const std::function<string(const string&, const string&)>& access) {
  return repeat(kLoads, [&](int i) {
    return access(registers("v", 4 * i, 4),
                  "[" + base + " + " + to_string(i * kGroupLanes * 16) + "]");
  });
}

string loads(const string& form, const string& base) {
  return each_access(base, [&](const string& values, const string& place) {
    return "  " + form + ".v4.b32 " + values + ", " + place + ";\n";
  });
}

string declare_values() {
  return "  .reg .b32 v<" + to_string(4 * kLoads) + ">;\n" + declare("x", 2, 32, 0);
}

// Uses every value, with one instruction for two.
string sum_values() {
  return repeat(2 * kLoads, [](int i) {
    const string x = "x" + to_string(i % 2);
    return "  lop3.b32 " + x + ", " + x + ", v" + to_string(2 * i) + ", v" + to_string(2 * i + 1) +
           ", 0x96;\n";
  });
}

void add_shared(Module& module) {
  module.text += entry("read_shared", declare_values() + shared_tile() + "  bar.sync 0;\n" +
                                          loop(loads("ld.volatile.shared", "at") + sum_values()) +
                                          keep("x", 2, 32));
  module.kernels.push_back({"read_shared", "shared", kStepBytes / double{kGroupLanes}});
}

string memory_kernel(const string& name, const string& work) {
  const string step =
      "  and.b32 word, at, mask; mad.wide.u32 address, word, 1, data;\n"
      "  add.u32 at, at, " +
      to_string(kStepBytes) + ";\n";
  return entry(name, declare_values() +
                         "  .reg .b64 own; mad.wide.u32 own, lane, 16, data; mov.b64 data, own;\n"
                         "  mov.u32 at, %ctaid.x; mul.lo.u32 at, at, hop;\n" +
                         loop(step + work) + keep("x", 2, 32));
}

string update() {
  return loads("ld.global.cg", "address") + "  add.u32 word, word, lane;\n" +
         repeat(4 * kLoads,
                [](int i) {
                  const string value = "v" + to_string(i);
                  return "  mad.lo.u32 " + value + ", " + value + ", 2654435761, word;\n";
                }) +
         each_access("address", [](const string& values, const string& place) {
           return "  st.global.v4.b32 " + place + ", " + values + ";\n";
         });
}

// Programs take turns on a GPU, and the timer runs on while it is another's. Some GPUs' timers
// move only once a microsecond.
constexpr const char* kWatch = R"(
  .reg .b64 last, now, gap, lost, end;
  mov.u64 last, %globaltimer; mov.u64 lost, 0; mad.wide.u32 end, rounds, 1, last;
again:
  mov.u64 now, %globaltimer; sub.u64 gap, now, last; mov.u64 last, now;
  setp.gt.s64 p, gap, 50000; @p add.u64 lost, lost, gap;
  setp.lt.u64 p, now, end; @p bra again;
  setp.eq.u32 p, lane, 0; @p st.global.u64 [data], lost;
)";

Module start_module(const string& title, const string& version, const string& target) {
  return {title, ".version " + version + "\n.target " + target + "\n.address_size 64\n"};
}

Module plain_module(int sm) {
  Module module = sm >= 80 ? start_module("its kernels", "7.0", "sm_80")
                           : start_module("its kernels", "6.0", "sm_60");
  add_arithmetic(module, "f64", "f64", 64, 1);
  add_arithmetic(module, "f32", "f32", 32, 1);
  // One multiply-add of each lane is also one instruction of a 32nd of a warp.
  module.kernels.push_back(
      {"peak_f32", "instructions", module.kernels.back().amount / 2 / kWarpLanes});
  add_arithmetic(module, "f16", "f16x2", 32, 2);
  if (sm >= 80) add_arithmetic(module, "bf16", "bf16x2", 32, 2);
  add_issue(module);
  add_shared(module);
  module.text += memory_kernel("read_near", loads("ld.global.ca", "address") + sum_values()) +
                 memory_kernel("read_far", loads("ld.global.cg", "address") + sum_values()) +
                 memory_kernel("update", update()) + entry("watch", kWatch);
  return module;
}

// FP16 sums are twice as fast as FP32 ones on GeForce cards, and no slower on the others.
Module tensor_module(int sm) {
  const string title = "the kernels for tensor units";
  const Matrix f64{"tensor_f64", 8, 8, 4, "f64.f64.f64.f64", 1, 1, 2};
  if (sm < 75) {
    Module module = start_module(title, "6.3", "sm_70");
    add_warp_matrix(module, {"tensor_f16", 16, 16, 16, "f16.f16", 8, 8, 4}, "wmma.mma");
    return module;
  }
  if (sm < 80) {
    Module module = start_module(title, "6.5", "sm_75");
    add_warp_matrix(module, {"tensor_f16", 16, 8, 8, "f16.f16.f16.f16", 2, 1, 2});
    return module;
  }
  if (sm == 90) {
    Module module = start_module(title, "8.0", "sm_90a");
    add_warp_matrix(module, {"tensor_f64", 16, 8, 8, "f64.f64.f64.f64", 4, 2, 4});
    add_group_matrix(module, {"tensor_tf32", 64, 128, 8, "f32.tf32.tf32", 4, 0, 64}, "1, 1");
    add_group_matrix(module, {"tensor_f16", 64, 128, 16, "f32.f16.f16", 4, 0, 64}, "1, 1, 0");
    add_group_matrix(module, {"tensor_bf16", 64, 128, 16, "f32.bf16.bf16", 4, 0, 64}, "1, 1, 0");
    add_group_matrix(module, {"tensor_f8", 64, 128, 32, "f32.e4m3.e4m3", 4, 0, 64}, "1, 1");
    return module;
  }
  Module module =
      sm >= 89 ? start_module(title, "8.4", "sm_89") : start_module(title, "7.0", "sm_80");
  add_warp_matrix(module, f64);
  // These reach their other peaks only with tcgen05, so what `mma` does there is no ceiling.
  if (sm >= 100 && sm < 120) return module;
  add_warp_matrix(module, {"tensor_tf32", 16, 8, 8, "f32.tf32.tf32.f32", 4, 2, 4});
  add_warp_matrix(module, {"tensor_f16", 16, 8, 16, "f16.f16.f16.f16", 4, 2, 2});
  add_warp_matrix(module, {"tensor_bf16", 16, 8, 16, "f32.bf16.bf16.f32", 4, 2, 4});
  if (sm >= 89) add_warp_matrix(module, {"tensor_f8", 16, 8, 32, "f32.e4m3.e4m3.f32", 4, 2, 4});
  return module;
}

}  // namespace

std::vector<Module> modules_for(int sm) {
  std::vector<Module> modules{plain_module(sm)};
  if (sm >= 70) modules.push_back(tensor_module(sm));
  return modules;
}

}  // namespace warpglass::collect::meter::ptx
