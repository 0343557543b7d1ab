#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "monitor/sample.h"

namespace warpglass::collect {

// Follows the spools of a running program, in bounded memory, and tells what it has done lately.
// Work counts when it ends.
class ProgramTally {
 public:
  explicit ProgramTally(std::filesystem::path spool_folder);
  ~ProgramTally();

  // Takes in the new records, which frees their disk space.
  void read();
  // Sets the sample's program to what has been read since the last call, and adds agents' notices.
  void report(monitor::Sample& sample);

 private:
  class Spool;

  std::filesystem::path folder_;
  std::map<std::string, std::unique_ptr<Spool>> spools_;
};

}  // namespace warpglass::collect
