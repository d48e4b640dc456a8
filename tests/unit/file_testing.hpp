// Shared by the tests of the file readers.
#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <string>
#include <vector>

#include "inputs/files/array_file.hpp"
#include "support/errors.hpp"

namespace dotbench::bench::files {

inline Contents read_as(const std::string& contents, Element element = {},
                        DecimalMark decimal = DecimalMark::detect, const char* name = "data") {
  return ArrayFile(name, contents).read({element, decimal});
}

template <class T = double>
std::vector<T> values_of(const Contents& contents) {
  std::vector<T> values(contents.bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), contents.bytes.data(), contents.bytes.size());
  return values;
}

inline std::string refusal(const std::string& contents, Element element = {},
                           const char* name = "data") {
  try {
    read_as(contents, element, DecimalMark::detect, name);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "the file was accepted";
}

}  // namespace dotbench::bench::files
