// The words of the command line and the result file. Every parser throws UsageError.
#pragma once

#include <string>
#include <string_view>

#include "model/call.hpp"
#include "model/recipe.hpp"
#include "support/text.hpp"

namespace dotbench::bench {

std::string name_of(Op op);
std::string name_of(Type type);
std::string name_of(Data data);
std::string name_of(IndexOrder order);
std::string name_of(Arrangement arrangement);
std::string name_of(Cache cache);
std::string name_of(TimingMode mode);
std::string name_of(ResultOn where);
std::string name_of(DeviceKind kind);
std::string name_of(Role role);
std::string name_of(LaunchShape launch);

std::string listed_types();  // "a, b or c"

Op parse_op(std::string_view text);
Type parse_type(std::string_view text);
Data parse_data(std::string_view text);
IndexOrder parse_index_order(std::string_view text);
Arrangement parse_lengths(std::string_view text);
std::optional<Arrangement> generated_matrix(std::string_view text);  // Any other text is a file.
Cache parse_cache(std::string_view text);
TimingMode parse_timing(std::string_view text);
ResultOn parse_result_on(std::string_view text);
LaunchShape parse_launch(std::string_view text);  // 300x256

}  // namespace dotbench::bench
