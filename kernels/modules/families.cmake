# Each family of kernels: its device, its name, the operations that it serves, and its functions.
# @T@ stands for the element type, @R@ for that of a sum and @M@ for that of a magnitude. One list in
# braces gives a function for each of its words.
# A function that is not named here still works, but every file that calls it compiles it again.

set(x "const View<@T@>&")
set(queue "gpu::Scratch&, cudaStream_t")

# A launch in a chosen shape runs the same kernels as the public call.
function(in_shape result accumulators threads)
  set(functions "")
  foreach(accumulator IN LISTS accumulators)
    foreach(source IN LISTS ARGN)
      list(APPEND functions "void detail::reduce_in_shape<detail::${accumulator}, detail::${threads}>(\
const detail::${source}&, detail::${accumulator}::Output*, ${queue}, detail::Shape, int)")
    endforeach()
  endforeach()
  set(${result} "${functions}" PARENT_SCOPE)
endfunction()

set(dots "PlainDot<@T@>" "ProvenDot<@T@>")
set(pairs "Packs<@T@>" "Strided<@T@>" "Tiles<@T@>")

in_shape(shaped "${dots}" kBlockThreads ${pairs})
dotbench_family(gpu dot OPERATIONS dot dotc FUNCTIONS ${shaped}
  "void gpu::{dot,dotc,exact_dot,exact_dotc}(${x}, ${x}, @R@*, ${queue})")

in_shape(shaped "${dots}" kAnyThreads ${pairs})
dotbench_family(gpu any_block OPERATIONS dot dotc TYPES f32 f64 FUNCTIONS ${shaped})

in_shape(shaped "${dots}" kBlockThreads "Gathered<@T@, std::int32_t>" "Gathered<@T@, std::int64_t>")
in_shape(searches "Extreme<@T@, true>;Extreme<@T@, false>" kBlockThreads
  "Packs<@T@, false>" "Strided<@T@, false>" "Tiles<@T@, false>")
dotbench_family(gpu indices OPERATIONS gather iamax iamin FUNCTIONS ${shaped} ${searches}
  "void gpu::{gather,exact_gather}(${x}, ${x}, const View<std::int32_t>&, Index, @R@*, ${queue})"
  "void gpu::{gather,exact_gather}(${x}, ${x}, const View<std::int64_t>&, Index, @R@*, ${queue})"
  "void gpu::{iamax,iamin}(${x}, Index*, ${queue})")

dotbench_family(gpu rows OPERATIONS batched gemm FUNCTIONS
  "void detail::reduce_each<detail::{Plain,Proven}Dot<@T@>>(const detail::Rows<@T@>&, @R@*, ${queue})")

# A reduction of one view, whole and along an axis.
function(gpu_reduction name functions out)
  dotbench_family(gpu ${name} OPERATIONS ${name} FUNCTIONS
    "void gpu::${functions}(${x}, ${out}*, ${queue})"
    "void gpu::${functions}(${x}, int, ${out}*, ${queue})")
endfunction()

gpu_reduction(sum {sum,exact_sum} @R@)
gpu_reduction(asum {asum,exact_asum} @M@)
gpu_reduction(nrm2 {nrm2,exact_nrm2} @M@)
gpu_reduction(mean {mean,exact_mean} @R@)

set(real f32 f64 f16 bf16)
dotbench_family(gpu var OPERATIONS var TYPES ${real} FUNCTIONS
  "void gpu::var(${x}, @R@*, ${queue}, Index)"
  "void gpu::var(${x}, int, @R@*, ${queue}, Index)")
foreach(name IN ITEMS cosine sqdist)
  dotbench_family(gpu ${name} OPERATIONS ${name} TYPES ${real} FUNCTIONS
    "void gpu::${name}(${x}, ${x}, @R@*, ${queue})"
    "void gpu::${name}(${x}, ${x}, int, @R@*, ${queue})")
endforeach()

# These share their loops. The public calls only choose the method.
foreach(name IN ITEMS Tuned Exact)
  set(method "const detail::host::${name}&")
  set(sum "detail::host::ResultOf<detail::host::${name}, @T@>")
  list(APPEND products
    "${sum} detail::host::dot_of_views(${method}, ${x}, ${x}, bool, int)"
    "${sum} detail::host::gather(${method}, ${x}, ${x}, const View<std::int{32,64}_t>&, Index, int)")
  list(APPEND rows
    "void detail::host::dots_along(${method}, ${x}, ${x}, int, bool, @R@*, int)"
    "void detail::host::gemm(${method}, ${x}, ${x}, @R@*, int)")
endforeach()
dotbench_family(cpu products OPERATIONS dot dotc gather FUNCTIONS ${products}
  "@R@ detail::host::dot_of_one_tile(const @T@*, const @T@*, Index, bool)")
dotbench_family(cpu rows OPERATIONS batched gemm FUNCTIONS ${rows})

dotbench_family(cpu elements OPERATIONS iamax iamin sum asum nrm2 FUNCTIONS
  "Index cpu::{iamax,iamin}(${x}, int)"
  "@R@ cpu::{sum,exact_sum}(${x}, int)"
  "void cpu::{sum,exact_sum}(${x}, int, @R@*, int)"
  "@M@ cpu::{asum,exact_asum,nrm2,exact_nrm2}(${x}, int)"
  "void cpu::{asum,exact_asum,nrm2,exact_nrm2}(${x}, int, @M@*, int)")

# The public calls only describe their operands.
set(ragged "const detail::ragged::{Scatter,SegmentSums}<@T@>&, bool, @R@*")
set(served OPERATIONS scatter segments spmv TYPES f32 f64 f16 bf16)
dotbench_family(gpu ragged ${served} FUNCTIONS
  "void detail::ragged::enqueue(${ragged}, const detail::ragged::Queue&)")
dotbench_family(cpu ragged ${served} FUNCTIONS "void detail::ragged::run_on_host(${ragged}, int)")

dotbench_family(cpu mean OPERATIONS mean FUNCTIONS
  "@R@ cpu::{mean,exact_mean}(${x}, int)"
  "void cpu::{mean,exact_mean}(${x}, int, @R@*, int)")

dotbench_family(cpu statistics OPERATIONS var cosine sqdist TYPES ${real} FUNCTIONS
  "@R@ cpu::var(${x}, Index, int)"
  "void cpu::var(${x}, int, @R@*, Index, int)"
  "@R@ cpu::{cosine,sqdist}(${x}, ${x}, int)"
  "void cpu::{cosine,sqdist}(${x}, ${x}, int, @R@*, int)")
