// The names of the counters that `postlink stats` shows. They are kept with the cache.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <array>

namespace postlink::server::counter {

constexpr llvm::StringLiteral jobs = "jobs";
constexpr llvm::StringLiteral jobHits = "job_hits";
constexpr llvm::StringLiteral jobFailures = "job_failures";
constexpr llvm::StringLiteral summariesMade = "summaries_made";
constexpr llvm::StringLiteral summariesReused = "summaries_reused";
constexpr llvm::StringLiteral imagesBuilt = "images_built";
constexpr llvm::StringLiteral imagesReused = "images_reused";
constexpr llvm::StringLiteral spirvWritten = "spirv_written";
constexpr llvm::StringLiteral spirvDeclined = "spirv_declined";
constexpr llvm::StringLiteral toolRuns = "tool_runs";
constexpr llvm::StringLiteral toolRunsNotStored = "tool_runs_not_stored";
constexpr llvm::StringLiteral toolHits = "tool_hits";
constexpr llvm::StringLiteral compileRuns = "compile_runs";
constexpr llvm::StringLiteral compileHits = "compile_hits";
constexpr llvm::StringLiteral remoteHits = "remote_hits";
constexpr llvm::StringLiteral remoteRuns = "remote_runs";
constexpr llvm::StringLiteral remoteCalls = "remote_calls";
constexpr llvm::StringLiteral remoteFailures = "remote_failures";
constexpr llvm::StringLiteral refusals = "refusals";
constexpr llvm::StringLiteral fallbacks = "fallbacks";
constexpr llvm::StringLiteral workerCrashes = "worker_crashes";
constexpr llvm::StringLiteral uploadedBytes = "uploaded_bytes";
constexpr llvm::StringLiteral microsecondsSaved = "microseconds_saved";

// Shown even when they are zero. The store counts the last two itself.
constexpr auto all = std::to_array<llvm::StringRef>(
    {spirvWritten,  spirvDeclined,     compileRuns,       compileHits, remoteRuns,
     remoteCalls,   remoteFailures,    refusals,          jobs,        jobHits,
     jobFailures,   summariesMade,     summariesReused,   imagesBuilt, imagesReused,
     toolRuns,      toolHits,          remoteHits,        fallbacks,   workerCrashes,
     uploadedBytes, microsecondsSaved, toolRunsNotStored, "evictions", "damaged_entries"});

} // namespace postlink::server::counter
