// Every call that release 1.0 documents for the CPU.
#include <type_traits>

#include <dotbench/cpu.hpp>

#include "library_inputs.hpp"

using dotbench::View;
namespace cpu = dotbench::cpu;

static_assert(std::is_same_v<dotbench::Result<dotbench::Half>, float>);
static_assert(std::is_same_v<dotbench::Result<dotbench::BFloat16>, float>);
static_assert(sizeof(dotbench::Half) == 2 && sizeof(dotbench::BFloat16) == 2);
static_assert(alignof(dotbench::Complex<float>) == 8 && alignof(dotbench::Complex<double>) == 16);

int main() {
  const Inputs in;
  const View all(in.counting, 6), front(in.counting, 3), pair(in.counting, 2);
  const View wide(in.counting, 6, 0, {2, 3}, {3, 1}), tall(in.counting, 6, 0, {3, 2}, {2, 1});
  const View corner(in.counting, 6, 1, {2, 2}, {3, 1}), square(in.counting, 6, 0, {2, 2}, {1, 2});
  const View cancelling(in.cancelling, 3), ones(in.ones, 3);
  std::vector<float> rows(2);
  std::vector<float> product(4);

  print("dot", cpu::dot(all, View(in.counting + 5, 6, -1)));
  print("strided", cpu::dot(front, View(in.counting, 3, 2), /*threads=*/2));
  print("backwards", cpu::dot(front, View(in.counting + 5, 3, -1)));
  print("view", cpu::dot(corner, square));
  print("f16", cpu::dot(View(in.halves, 1), View(in.halves + 1, 1)));
  print("bf16", cpu::dot(View(in.brains, 1), View(in.brains + 1, 1)));
  print("complex", cpu::dot(View(in.singles, 1), View(in.singles + 1, 1)));
  print("dotc", cpu::dotc(View(in.singles, 1), View(in.singles + 1, 1)));
  print("gather", cpu::gather(pair, all, View(in.from_one, 2), 1));
  cpu::batched(wide, wide, rows.data());
  print("batched", rows);
  cpu::gemm(wide, tall, product.data());
  print("gemm", product);
  const dotbench::Index largest = cpu::iamax(View(in.searched, 5));
  print("iamax", largest);
  print("iamin", cpu::iamin(View(in.searched, 5)));

  print("exact_dot", cpu::exact_dot(cancelling, ones));
  print("exact_dotc", cpu::exact_dotc(View(in.doubles, 1), View(in.doubles + 1, 1)));
  print("exact_gather", cpu::exact_gather(pair, all, View(in.from_zero, 2), 0));
  rows.assign(2, 0);
  cpu::exact_batched(wide, wide, rows.data());
  print("exact_batched", rows);
  print("exact_partial", merged(cpu::exact_partial(View(in.cancelling, 2), View(in.ones, 2)),
                                cpu::exact_partial(View(in.cancelling + 2, 1), View(in.ones, 1))));

  print_refusal("other shapes", [&] { cpu::dot(all, front); });
  print_refusal("outside the buffer", [&] { return View(in.counting, 6, 1, {2, 3}, {3, 1}); });
  print_refusal("bad index", [&] { cpu::gather(pair, front, View(in.from_one, 2), 1); });
}
