#include "report/html/markup.h"

#include "report/terminal.h"

namespace warpglass::report {

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text)) {
    if (std::string_view("<>&\"'").find(letter) == std::string_view::npos) {
      safe += letter;
    } else {
      safe.append("&#").append(std::to_string(int{letter})).append(";");
    }
  }
  return safe;
}

}  // namespace warpglass::report
