// Generated data on its way into a buffer. A device calls write() for every slot, in any order.
#pragma once

#include <cstdint>
#include <type_traits>

#include "inputs/generator.hpp"
#include "model/call.hpp"

namespace dotbench::bench {

struct Fill {
  Generator elements;
  Layout layout;  // Of the view, from the address that write() is given.
  Layout keys;    // Numbers the view's elements: two that share an address share a key.

  // With 32 or 64 bits, the slots are dense gather indices in place of elements.
  int index_bits = 0;
  int base = 0;
  IndexGenerator indices;

  DOTBENCH_HOST_DEVICE Index slots() const {
    return index_bits != 0 ? indices.count : layout.size();
  }

  DOTBENCH_HOST_DEVICE void write(void* buffer, Index slot) const {
    if (index_bits == 32) {
      static_cast<std::int32_t*>(buffer)[slot] =
          static_cast<std::int32_t>(indices.value(slot) + base);
    } else if (index_bits == 64) {
      static_cast<std::int64_t*>(buffer)[slot] = indices.value(slot) + base;
    } else {
      const int parts = parts_of(elements.type);
      const Index first = layout.offset_of(slot) * parts;
      const Index key = keys.offset_of(slot);
      for (int p = 0; p < parts; ++p) {
        store_part(elements.type, buffer, first + p, elements.value(key, p));
      }
    }
  }
};

static_assert(std::is_trivially_copyable_v<Fill>, "a Fill is passed to a kernel by value");

}  // namespace dotbench::bench
