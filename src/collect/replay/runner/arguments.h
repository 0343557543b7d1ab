#pragma once

#include <string>
#include <vector>

#include "collect/replay/runner/opencl.h"

namespace warpglass::collect::runner {

// The bytes of each of a launch's memories.
using Contents = std::vector<std::string>;

// A captured launch's arguments, made again on a device. All its functions throw base::Error.
class Arguments {
 public:
  Arguments(const Device& device, const wire::CapturedLaunch& launch, Contents inputs);

  void give_to(cl_kernel kernel);
  void restore_inputs() const;
  // Stored pointers come back as the addresses that the program had.
  Contents read() const;

 private:
  struct Place {
    // One of the two is set.
    Own<cl_mem> object;
    std::shared_ptr<void> pointer;
    // Overlapping parts are written and read through this, as drivers need not keep them in step.
    cl_mem parent = nullptr;
    std::size_t offset = 0;
  };
  // An allocation that had one address, and has another here.
  struct Move {
    std::uint64_t from;
    std::uint64_t to;
    std::uint64_t bytes;
  };

  void create_buffers();
  void create_overlapping(const std::vector<std::size_t>& indices, std::uint64_t end);
  Own<cl_mem> create_buffer(cl_mem_flags access, std::size_t bytes) const;
  Own<cl_mem> create_image(const wire::CapturedMemory& memory, const wire::CapturedImage& image);
  Place create_svm(const wire::CapturedMemory& memory);
  std::string relocated(std::string bytes) const;
  cl_int set(cl_kernel kernel, cl_uint index, const wire::CapturedArgument& argument);
  void transfer(std::size_t index, char* bytes, bool is_write) const;

  const Device& device_;
  const wire::CapturedLaunch& launch_;
  Contents inputs_;
  std::vector<std::shared_ptr<void>> others_;  // Parents, parts and samplers.
  std::vector<Place> places_;
  std::vector<Move> moves_;
};

}  // namespace warpglass::collect::runner
