// Results as every JSON file of ours holds them.
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <string>

#include "model/values.hpp"
#include "support/paths.hpp"

namespace dotbench::bench {

// It writes null for a number that is not finite.
using OrderedJson = nlohmann::ordered_json;

// Indices as integers, and all else as hex floats.
inline OrderedJson values_json(const Values& values, Op op) {
  OrderedJson list = OrderedJson::array();
  for (const double value : values) {
    const bool is_index = operation(op).gives_index && std::fabs(value) < 0x1p63;
    list.push_back(is_index ? OrderedJson(static_cast<Index>(value))
                            : OrderedJson(hex_float(value)));
  }
  return list;
}

// The folders of the user and of the build come in through these keys.
inline void remove_folders(OrderedJson& json, bool is_message = false) {
  static const std::set<std::string> kMessages = {"reason",          "cause",           "note",
                                                  "notes",           "executable",      "flags",
                                                  "gpu_unavailable", "profiler_problem"};
  if (json.is_string() && is_message) json = without_folders(json.get<std::string>());
  if (!json.is_structured()) return;
  for (auto item = json.begin(); item != json.end(); ++item)
    remove_folders(*item, json.is_array() ? is_message : kMessages.count(item.key()) != 0);
}

// File names and commands need not be UTF-8.
inline std::string json_text(OrderedJson json, int indent = -1) {
  remove_folders(json);
  return json.dump(indent, ' ', false, OrderedJson::error_handler_t::replace);
}

}  // namespace dotbench::bench
