// Takes connections, and gives each a thread, so that a client that stalls holds up no other.
#pragma once

#include <string>

#include "serve/http.h"

namespace warpglass::serve {

class Listener {
 public:
  // Port 0 takes any that is free. Make it before any thread, as it takes over the signals that end
  // the program. Throws base::Error, also for a busy port unless `may_take_another`.
  Listener(const std::string& address, int port, bool may_take_another);

  int port() const { return port_; }
  // Until SIGINT, SIGTERM or SIGHUP. Then it ends every connection, and waits for their threads.
  void serve(const Answer& answer);

 private:
  Exchange exchange_;
  base::Descriptor socket_;
  base::Descriptor signals_;
  int port_ = 0;
};

}  // namespace warpglass::serve
