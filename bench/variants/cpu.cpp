#include "variants/cpu.hpp"

namespace dotbench::bench {

std::vector<Variant> cpu_variants() {
  return {cpu_sequential(), cpu_blocked(), cpu_kahan(), cpu_wide(), cpu_tuned(), cpu_exact(),
#ifdef DOTBENCH_HAS_OPENBLAS
          openblas(),
#endif
          cpu_read()};
}

}  // namespace dotbench::bench
