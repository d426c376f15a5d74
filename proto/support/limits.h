// The limits that GetCapabilities reports, and the headers that calls carry.
#pragma once

#include <cstddef>
#include <cstdint>

namespace postlink {

// Blobs and code travel in pieces of this size.
constexpr size_t chunkBytes = size_t{1} << 20;
constexpr int maxMessageBytes = 256 << 20;
constexpr uint64_t maxInputBytes = uint64_t{8} << 30;
constexpr int maxInputs = 1'000'000;

// How often a caller may ping.
constexpr int keepaliveMilliseconds = 5000;

constexpr const char *buildHeader = "x-postlink-build";
constexpr const char *routingHeader = "x-cache-key";

} // namespace postlink
