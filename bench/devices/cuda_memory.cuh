// Memory that the GPU can reach. A lack of it throws OutOfMemory.
#pragma once

#include <cstddef>

#include "devices/device.hpp"

namespace dotbench::bench {

Buffer allocate_on_gpu(std::size_t bytes);
Buffer allocate_mapped(std::size_t bytes);

// The driver clears freed memory in the background, which takes bandwidth from whatever runs then.
void wait_until_freed_memory_is_cleared();

}  // namespace dotbench::bench
