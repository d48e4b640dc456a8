// The sum of x.
#include "operations/bases.hpp"

namespace dotbench::bench {

template <>
std::unique_ptr<const JudgedOperation> define<Op::sum>() {
  auto sum = std::make_unique<SumOfElements>();
  sum->name = "sum";
  sum->revealing_data = {Data::uniform, Data::ill_conditioned, Data::positive, Data::wide_range,
                         Data::whole_range};
  sum->exact_twin = Op::sum;
  sum->has_tree = true;
  return sum;
}

}  // namespace dotbench::bench
