// The server works nothing out itself: `warpglass` does, in a child process. So the pages agree
// with the commands, a crash costs one request, and the memory goes back.
#pragma once

#include <chrono>
#include <filesystem>
#include <semaphore>

#include "serve/http.h"

namespace warpglass::serve {

struct Job {
  std::vector<std::string> arguments;  // After `warpglass`.
  std::chrono::seconds time_limit{600};
  std::optional<std::uint64_t> memory_limit;  // Of each process, in bytes.
  std::optional<std::uint64_t> file_limit;    // Of each file that it writes, and of its output.
  std::filesystem::path folder;               // If set, it works there, with its temporary files.
  base::Descriptor rules;                     // If set, those of confinement.h.
};

struct Outcome {
  std::optional<int> status;  // Empty if its time ran out. 128 + the signal, where one ended it.
  base::Descriptor output;
  std::string messages;  // The start of them.

  // The output, or else the messages as a refusal.
  Response response(const char* type) &&;
};

// Jobs of one kind, of which only a few run at once.
class JobQueue {
 public:
  explicit JobQueue(std::ptrdiff_t at_once) : places_(at_once) {}

  // Leaves no process behind. Throws base::Error, also once the client has gone.
  Outcome run(const Job& job, const Connection& client);

 private:
  std::counting_semaphore<> places_;
};

// At most `most` bytes from its start.
std::string read_start(const base::Descriptor& file, std::size_t most);

}  // namespace warpglass::serve
