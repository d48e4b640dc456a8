// The floors of the operations that give rows: a plain copy of x.
#pragma once

#include "variants/variant.hpp"

namespace dotbench::bench {

// `copy` or `cpu_copy`. They need only the device, so a Python worker has them too.
Variant copy_variant(DeviceKind device);

}  // namespace dotbench::bench
