#include "client/rpc/progress.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Process.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace postlink::client {
namespace {

constexpr StringLiteral eraseLine = "\r\x1b[K";

} // namespace

bool ProgressLine::isWanted() {
  return sys::Process::StandardErrIsDisplayed() && sys::Process::GetEnv("TERM") != "dumb";
}

ProgressLine::~ProgressLine() {
  if (isShown_)
    errs() << eraseLine;
}

void ProgressLine::show(const v1::Progress &progress) {
  auto elapsed = std::chrono::steady_clock::now() - started_;
  if (!progress.has_total() || elapsed < 700ms)
    return;
  isShown_ = true;
  std::string count = progress.total() == 0
                          ? "linking device code"
                          : formatv("{0} of {1} images", progress.done(), progress.total()).str();
  errs() << formatv("{0}postlink: {1}, {2} s", eraseLine, count, elapsed / 1s).str();
}

} // namespace postlink::client
