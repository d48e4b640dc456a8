#pragma once

namespace dotbench::bench {

// The least of low + 1 to high at which `holds` does. It does at `high`, and not at `low`.
template <class Integer, class Holds>
Integer bisect(Integer low, Integer high, const Holds& holds) {
  while (high - low > 1) {
    const Integer middle = low + (high - low) / 2;
    (holds(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace dotbench::bench
