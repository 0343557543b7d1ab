#include "cli/monitor/screen.h"

#include <langinfo.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <clocale>

#define NCURSES_NOMACROS
#include <curses.h>

namespace warpglass::cli {
namespace {

using report::Key;
using report::Style;

// Only the character type: a decimal comma would spoil recordings.
bool use_unicode() {
  if (!report::Terminal::of(STDOUT_FILENO).unicode) return false;
  if (setlocale(LC_CTYPE, "") == nullptr) setlocale(LC_CTYPE, "C.UTF-8");
  return std::string_view(nl_langinfo(CODESET)) == "UTF-8";
}

std::optional<Key> key_of(int code) {
  if (code == KEY_UP || code == 'k') return Key::up;
  if (code == KEY_DOWN || code == 'j') return Key::down;
  if (code == ' ') return Key::toggle;
  if (code == '\t') return Key::next_device;
  if (code == 'm') return Key::metrics;
  if (code == 'p') return Key::pause;
  if (code == '\n' || code == '\x1b') return Key::back;
  return std::nullopt;
}

}  // namespace

std::unique_ptr<Screen> Screen::open() {
  if (!report::Terminal::of(STDOUT_FILENO).interactive) return nullptr;
  const bool unicode = use_unicode();
  screen* terminal = newterm(nullptr, stdout, stdin);
  return std::unique_ptr<Screen>(terminal == nullptr ? nullptr : new Screen(terminal, unicode));
}

Screen::Screen(screen* terminal, bool unicode)
    : terminal_(terminal),
      unicode_(unicode),
      colour_(report::Terminal::of(STDOUT_FILENO).colour && has_colors()),
      keyboard_(isatty(STDIN_FILENO) != 0 ? STDIN_FILENO : -1) {
  cbreak();
  noecho();
  curs_set(0);
  keypad(stdscr, true);
  nodelay(stdscr, true);
  set_escdelay(50);
  typeahead(-1);
  if (!colour_) return;
  start_color();
  use_default_colors();
  init_pair(static_cast<short>(Style::heat), COLOR_CYAN, -1);
  init_pair(static_cast<short>(Style::good), COLOR_GREEN, -1);
  init_pair(static_cast<short>(Style::warning), COLOR_YELLOW, -1);
}

Screen::~Screen() {
  endwin();
  delscreen(terminal_);
}

bool Screen::take_keys(report::Dashboard& dashboard) {
  bool quits = false;
  for (int code = 0; keyboard_ >= 0 && (code = getch()) != ERR;) {
    quits = quits || code == 'q';
    if (const std::optional<Key> key = key_of(code)) dashboard.press(*key);
  }
  return quits;
}

void Screen::draw(const report::Dashboard& dashboard) {
  // ncurses learns of a new size only while it reads keys.
  if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 &&
                      is_term_resized(size.ws_row, size.ws_col)) {
    resizeterm(size.ws_row, size.ws_col);
  }
  const report::Terminal terminal{.width = static_cast<std::size_t>(COLS), .unicode = unicode_};
  erase();
  int row = 0;
  for (const report::ScreenLine& line :
       dashboard.lines(terminal, static_cast<std::size_t>(LINES))) {
    move(row++, 0);
    std::size_t room = terminal.width;
    for (const auto& [text, style] : line) {
      const std::size_t width = report::width_of(text);
      attr_set(style == Style::bold    ? A_BOLD
               : style == Style::faint ? A_DIM
                                       : A_NORMAL,
               colour_ && style >= Style::heat ? static_cast<short>(style) : short{0}, nullptr);
      addstr((width <= room ? text : report::clip_end(text, room)).c_str());
      if (width >= room) break;
      room -= width;
    }
  }
  refresh();
}

}  // namespace warpglass::cli
