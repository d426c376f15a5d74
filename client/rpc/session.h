// What one client process shares between its steps: the settings, the record of the link and the
// connection to the daemon. Thread-safe.
#pragma once

#include "client/journal/journal.h"
#include "client/rpc/connection.h"

namespace postlink::client {

class Session {
public:
  explicit Session(const Settings &settings) : settings_(settings), connection_(settings) {}

  const Settings &settings() const { return settings_; }
  Journal &journal() { return journal_; }
  Connection &connection() { return connection_; }

private:
  const Settings &settings_;
  Journal journal_;
  Connection connection_;
};

} // namespace postlink::client
