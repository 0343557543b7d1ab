// Two OpenMP target regions: one scales a vector, and one sums its squares.
#include <omp.h>

#include <cstdio>
#include <vector>

namespace {

constexpr int kSize = 1 << 20;
constexpr int kRepeats = 3;

void saxpy(float factor, const float* x, float* y, int size) {
#pragma omp target teams distribute parallel for  // region: saxpy
  for (int i = 0; i < size; ++i) {
    y[i] += factor * x[i];  // work: saxpy
  }
}

double sum_of_squares(const float* values, int size) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)  // region: sum_of_squares
  for (int i = 0; i < size; ++i) {
    const double value = values[i];  // work: sum_of_squares
    sum += value * value;
  }
  return sum;
}

}  // namespace

int main() {
  if (omp_get_num_devices() == 0) {
    std::fputs("OpenMP finds no device\n", stderr);
    return 3;
  }
  std::vector<float> xs(kSize, 1);
  std::vector<float> ys(kSize, 2);
  const float* x = xs.data();
  float* y = ys.data();
  double sum = 0;
#pragma omp target data map(to : x [0:kSize]) map(tofrom : y [0:kSize])
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    saxpy(2, x, y, kSize);
    sum = sum_of_squares(y, kSize);
  }
  std::printf("sum of squares: %.0f\n", sum);
  constexpr double kEach = 2 + 2 * kRepeats;
  return sum == kEach * kEach * kSize && ys.back() == kEach ? 0 : 1;
}
