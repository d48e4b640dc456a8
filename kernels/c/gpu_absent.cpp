// Takes the place of gpu.cu in a build without CUDA.
#include "failure.hpp"
#include "gpu.hpp"
#include "ragged.hpp"

namespace dotbench::c {
namespace {

[[noreturn]] void fail() {
  throw Failure(DOTBENCH_NO_CUDA,
                "dotbench was built without CUDA, so it cannot use a GPU. Build it again with nvcc "
                "on the PATH.");
}

}  // namespace

void enqueue(const Step& /*step*/, int /*type*/, int /*result_type*/,
             const dotbench_options& /*options*/) {
  fail();
}
void enqueue(const Narrowing& /*narrowing*/, const dotbench_options& /*options*/) { fail(); }
void enqueue(const RaggedCall& /*call*/, const dotbench_options& /*options*/) { fail(); }
void wait_for_stream(const dotbench_options& /*options*/) { fail(); }
void run_as_cublas(const Step& /*step*/, const CublasCall& /*call*/) { fail(); }

}  // namespace dotbench::c
