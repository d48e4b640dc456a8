// The words and numbers of the command line and the result file. Every parser throws UsageError.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "cases/generator.hpp"
#include "cases/usage_error.hpp"
#include "variants/variant.hpp"

namespace dotbench::bench {

std::string name_of(Op op);
std::string name_of(Type type);
std::string name_of(Data data);
std::string name_of(IndexOrder order);
std::string name_of(Cache cache);
std::string name_of(ResultOn where);
std::string name_of(DeviceKind kind);
std::string name_of(Role role);
std::string name_of(LaunchShape launch);

Op parse_op(std::string_view text);
Type parse_type(std::string_view text);
Data parse_data(std::string_view text);
IndexOrder parse_index_order(std::string_view text);
Cache parse_cache(std::string_view text);
ResultOn parse_result_on(std::string_view text);

Index parse_size(std::string_view text);     // 1000000, 1e6 or 2^20, and not negative.
Index parse_integer(std::string_view text);  // The same, with an optional sign.
Index parse_integer(std::string_view text, Index least, Index most);
double parse_positive(std::string_view text);
std::size_t parse_bytes(std::string_view text);   // A size, or 512M, 1.5GiB and the like.
LaunchShape parse_launch(std::string_view text);  // 300x256

std::string format_size(Index size);     // 2^20 where that is exact, else the digits.
std::string format_bytes(double bytes);  // 1.5 GiB

// Keeps empty pieces, so that "1,,2" is seen to be malformed.
std::vector<std::string> split(std::string_view text, char separator);

}  // namespace dotbench::bench
