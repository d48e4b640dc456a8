// What only the driver's management library knows: clocks, throttling and other users of a GPU. The
// library is loaded at run time, so that the program starts without it. It is only ever read.
#pragma once

#include <string>

#include "devices/device.hpp"

namespace dotbench::bench {

class CudaMonitor {
 public:
  explicit CudaMonitor(const std::string& uuid);
  ~CudaMonitor();
  CudaMonitor(const CudaMonitor&) = delete;
  CudaMonitor& operator=(const CudaMonitor&) = delete;

  // Both leave out what the driver will not tell.
  Description describe() const;
  Health health() const;

 private:
  // The library's status, or -1 if it lacks the function. 0 is success.
  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const;

  void* library_;
  bool started_ = false;
  void* gpu_ = nullptr;
};

}  // namespace dotbench::bench
