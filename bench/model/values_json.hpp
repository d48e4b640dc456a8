// Results as every JSON file of ours holds them.
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>

#include "model/values.hpp"

namespace dotbench::bench {

// It writes null for a number that is not finite.
using OrderedJson = nlohmann::ordered_json;

// Indices as integers, and all else as hex floats.
inline OrderedJson values_json(const Values& values, Op op) {
  OrderedJson list = OrderedJson::array();
  for (const double value : values) {
    const bool is_index = operation(op).gives_index() && std::fabs(value) < 0x1p63;
    list.push_back(is_index ? OrderedJson(static_cast<Index>(value))
                            : OrderedJson(hex_float(value)));
  }
  return list;
}

// File names and commands need not be UTF-8.
inline std::string json_text(const OrderedJson& json, int indent = -1) {
  return json.dump(indent, ' ', false, OrderedJson::error_handler_t::replace);
}

}  // namespace dotbench::bench
