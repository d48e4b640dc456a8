#include "judge/diagnosis/splits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "model/names.hpp"
#include "model/values.hpp"

namespace dotbench::bench::diagnosis {
namespace {

using Into = Split::Into;

Values partial_sums(const Products& products, const Split& split, Type format) {
  const bool in_tiles = split.into == Into::tiles;
  const Index others = std::max<Index>(detail::divide_up(products.size(), split.size), 1);
  const Index run = split.into == Into::lanes ? 1 : in_tiles ? split.size : others;
  Values sums(in_tiles ? others : split.size);
  std::size_t at = 0;
  Index taken = 0;
  products.for_each_product([&](long double exact) {
    const auto product = static_cast<double>(exact);
    sums[at] =
        in_tiles ? sums[at] + product
                 : round_to(format, sums[at] + (split.fused ? product : round_to(format, product)));
    if (++taken < run) return;
    taken = 0;
    at = at + 1 == sums.size() ? 0 : at + 1;
  });
  for (double& sum : sums) sum = round_to(format, sum);
  return sums;
}

// Each level adds either neighbours, or the second half to the first.
double add_in_a_tree(Values sums, Type format, bool of_neighbours) {
  while (sums.size() > 1) {
    if (sums.size() % 2 != 0) sums.push_back(0);
    const std::size_t half = sums.size() / 2;
    for (std::size_t i = 0; i < half; ++i) {
      sums[i] = round_to(format,
                         of_neighbours ? sums[2 * i] + sums[2 * i + 1] : sums[i] + sums[i + half]);
    }
    sums.resize(half);
  }
  return sums[0];
}

std::string describe(const Split& split, Type format) {
  if (split.into == Into::tiles)
    return fmt::format("{} of tiles of {} terms", name_of(format), split.size);
  return fmt::format("{} {} of {}{}", split.size, split.into == Into::lanes ? "lanes" : "pieces",
                     name_of(format), split.fused ? ", with fused multiply-add" : "");
}

}  // namespace

std::vector<Split> common_splits(Index products) {
  std::vector<Split> splits;
  for (const Into into : {Into::lanes, Into::tiles, Into::pieces}) {
    for (const Index size : {8, 4, 16, 2, 32, 64, 128, 256, 512, 1024}) {
      if (size >= products || (into == Into::pieces && size > 32)) continue;
      splits.push_back({into, size});
      if (into != Into::tiles) splits.push_back({into, size, true});
    }
  }
  return splits;
}

std::vector<NamedResult> add_split(const Products& products, const Split& split, Type format) {
  const Values sums = partial_sums(products, split, format);
  const auto plus = [format](double a, double b) { return round_to(format, a + b); };
  std::vector<NamedResult> results = {
      {"in turn", std::accumulate(sums.begin(), sums.end(), 0.0, plus)},
      {"in a tree", add_in_a_tree(sums, format, false)},
      {"in a tree of neighbours", add_in_a_tree(sums, format, true)},
      {"in float", std::accumulate(sums.begin(), sums.end(), 0.0)}};
  for (NamedResult& result : results) {
    result.name = describe(split, format) + ", which are added up " + result.name;
    result.value = round_to(products.real_type(), products.finish().in_double(result.value));
  }
  return results;
}

}  // namespace dotbench::bench::diagnosis
