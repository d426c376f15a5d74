#include "proto/support/address.h"

#include <llvm/ADT/StringExtras.h>

#include <arpa/inet.h>

using namespace llvm;

namespace postlink {

std::optional<StringRef> hostOf(StringRef address) {
  auto [host, port] = address.rsplit(':');
  uint16_t number = 0;
  bool isWellFormed =
      !host.empty() && !port.getAsInteger(10, number) &&
      all_of(host,
             [](char letter) { return isAlnum(letter) || StringRef(".-_:[]").contains(letter); }) &&
      (!host.contains(':') || host.starts_with("["));
  return isWellFormed && host != "unix" ? std::optional(host) : std::nullopt;
}

bool isLoopback(StringRef address) {
  StringRef host = hostOf(address).value_or("");
  in_addr number{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.str().c_str(), &number) == 1 &&
          ntohl(number.s_addr) >> 24 == 127);
}

} // namespace postlink
