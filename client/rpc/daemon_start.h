// The daemon's socket, from the client's side.
#pragma once

#include "proto/config/settings.h"
#include "proto/support/files.h"

#include <sys/socket.h>

namespace postlink::client {

// The process at the other end. Its ids are nobody's if the socket is not connected.
ucred getPeer(const FileDescriptor &socket);

// That of this process; see execution_context.h.
const std::string &getOwnContextId();

// Not valid if no daemon of this user serves that context in the directory.
FileDescriptor connectToDaemon(const std::string &directory, llvm::StringRef contextId);

// A new daemon that expects a link gets ready for it at once.
enum class Expecting : uint8_t { Anything, Link };

// Of many clients that find no daemon, one starts it and the others wait.
llvm::Expected<FileDescriptor> connectOrStart(const Settings &settings, Expecting expecting,
                                              bool &started);

// Starts a lasting daemon for the later steps of a link, and does not wait for it. A failure
// is left to those steps.
void startAhead(const Settings &settings);

} // namespace postlink::client
