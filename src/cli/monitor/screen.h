#pragma once

#include <memory>

#include "report/live/dashboard.h"

struct screen;

namespace warpglass::cli {

// The whole terminal, through ncurses, until it is destroyed.
class Screen {
 public:
  // Null unless stdout is a terminal that can be drawn on.
  static std::unique_ptr<Screen> open();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  // Where keys arrive; negative if they do not.
  int keyboard() const { return keyboard_; }
  // Gives the dashboard the keys that are waiting. True if one asks to quit.
  bool take_keys(report::Dashboard& dashboard);
  void draw(const report::Dashboard& dashboard);

 private:
  Screen(screen* terminal, bool unicode);

  screen* terminal_;
  bool unicode_;
  bool colour_;
  int keyboard_;
};

}  // namespace warpglass::cli
