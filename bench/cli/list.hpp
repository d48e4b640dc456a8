#pragma once

namespace dotbench::bench {

// `dotbench list`: prints the variants, the suites and the devices.
void list_command();

}  // namespace dotbench::bench
