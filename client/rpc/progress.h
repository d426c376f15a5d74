// A line on the terminal for work that takes more than a moment. Logs never get it.
#pragma once

#include "proto/postlink.pb.h"

#include <chrono>

namespace postlink::client {

class ProgressLine {
public:
  static bool isWanted();

  ProgressLine() = default;
  ProgressLine(const ProgressLine &) = delete;
  ProgressLine &operator=(const ProgressLine &) = delete;
  ~ProgressLine();

  void show(const v1::Progress &progress);

private:
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  bool isShown_ = false;
};

} // namespace postlink::client
