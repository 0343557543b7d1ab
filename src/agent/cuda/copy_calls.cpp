#include "agent/cuda/copy_calls.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

namespace warpglass::agent::cuda {
namespace {

// The parameters of each start with the destination and the source.
constexpr std::array kCopyCalls = std::to_array<CUpti_CallbackId>({
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2_ptds,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2_ptds,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoD_v2,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoD_v2_ptds,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoDAsync_v2,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoDAsync_v2_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpy,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpy_ptds,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync_ptsz,
});

struct Copy {
  std::atomic<std::uint32_t> correlation;  // 0 while it is written.
  std::atomic<std::uint64_t> source;
  std::atomic<std::uint64_t> destination;
};

// By correlation id, for more calls than fit between two flushes.
constinit std::array<Copy, std::size_t{1} << 16> g_copies{};

}  // namespace

std::span<const CUpti_CallbackId> copy_calls() {
  return kCopyCalls;
}

bool note_copy_call(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  if (std::ranges::find(kCopyCalls, id) == kCopyCalls.end()) return false;
  if (data.callbackSite != CUPTI_API_ENTER || data.functionParams == nullptr) return true;
  std::array<std::uint64_t, 2> parameters{};
  std::memcpy(parameters.data(), data.functionParams, sizeof parameters);
  Copy& copy = g_copies[data.correlationId % g_copies.size()];
  copy.correlation = 0;
  copy.destination = parameters[0];
  copy.source = parameters[1];
  copy.correlation = data.correlationId;
  return true;
}

std::optional<wire::CopyEnds> ends_of_copy(std::uint32_t correlation) {
  const Copy& copy = g_copies[correlation % g_copies.size()];
  const wire::CopyEnds ends{copy.source, copy.destination};
  return correlation != 0 && copy.correlation == correlation ? std::optional(ends) : std::nullopt;
}

}  // namespace warpglass::agent::cuda
