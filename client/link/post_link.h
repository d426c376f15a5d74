// Does the work of one sycl-post-link command in the daemon.
#pragma once

#include "client/rpc/request.h"
#include "client/toolchain/post_link_flags.h"

namespace postlink::client {

// Adds what the flags and the settings say to a request whose linked inputs are in place.
void applyFlags(const PostLinkFlags &flags, const Settings &settings, Request &request);

// Prints the messages of a finished job, in sycl-post-link's words.
void printPostLinkMessages(const PostLinkFlags &flags, const v1::Outcome &outcome,
                           llvm::ArrayRef<v1::Image> images, llvm::StringRef linked);

// Runs the request and writes the files that the flags ask for. `linked` names the program.
llvm::Error writePostLinkFiles(const PostLinkFlags &flags, const Request &request, Session &session,
                               llvm::StringRef linked);

} // namespace postlink::client
