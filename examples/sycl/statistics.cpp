// Two SYCL kernels on unified shared memory: one scales a vector, and one sums its squares.
#include <cstdio>
#include <sycl/sycl.hpp>
#include <vector>

constexpr std::size_t kSize = 1 << 16;
constexpr std::size_t kGroup = 64;
constexpr int kRepeats = 3;

class SumOfSquares;

// Its kernel has no name but the lambda's.
void saxpy(sycl::queue& queue, float factor, const float* x, float* y) {
  queue.parallel_for(sycl::range(kSize), [=](sycl::id<1> i) {
    y[i] += factor * x[i];  // work: saxpy
  });
}

void sum_squares(sycl::queue& queue, const float* values, float* sums) {
  queue.submit([&](sycl::handler& handler) {
    handler.parallel_for<SumOfSquares>(sycl::nd_range<1>(kSize, kGroup), [=](sycl::nd_item<1> at) {
      const float value = values[at.get_global_id(0)];  // work: SumOfSquares
      const float sum = sycl::reduce_over_group(at.get_group(), value * value, sycl::plus<>());
      if (at.get_local_id(0) == 0) sums[at.get_group(0)] = sum;
    });
  });
}

int main() {
  if (sycl::device::get_devices().empty()) {
    std::fputs("SYCL finds no device\n", stderr);
    return 3;
  }
  sycl::queue queue{sycl::property::queue::in_order()};
  auto* x = sycl::malloc_device<float>(kSize, queue);
  auto* y = sycl::malloc_device<float>(kSize, queue);
  auto* sums = sycl::malloc_shared<float>(kSize / kGroup, queue);
  std::vector<float> host(kSize, 1);
  queue.copy(host.data(), x, kSize);
  queue.fill(y, 2.0F, kSize);
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    saxpy(queue, 2, x, y);
    sum_squares(queue, y, sums);
  }
  queue.copy(y, host.data(), kSize).wait();

  double sum = 0;
  for (std::size_t group = 0; group < kSize / kGroup; ++group) sum += sums[group];
  for (float* memory : {x, y, sums}) sycl::free(memory, queue);
  std::printf("sum of squares: %.0f\n", sum);
  constexpr double kEach = 2 + 2 * kRepeats;
  return sum == kEach * kEach * kSize && host.back() == kEach ? 0 : 1;
}
