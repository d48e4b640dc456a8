#include "cli/named_files.hpp"

#include "inputs/files/array_file.hpp"
#include "support/output.hpp"
#include "support/paths.hpp"

namespace dotbench::bench {
namespace {

bool names_files(const CLI::Option* flag) {
  return flag != nullptr && flag->get_type_name().find("FILE") != std::string::npos;
}

bool is_output(const CLI::Option* flag) {
  return flag->get_name() == "--out" || flag->get_name() == "--benchmark_out";
}

Words input_files(const CLI::App& command) {
  Words inputs;
  for (const CLI::Option* flag : command.get_options(names_files)) {
    if (is_output(flag)) continue;
    for (const std::string& value : flag->results()) inputs.push_back(files::ArrayPath(value).file);
  }
  return inputs;
}

}  // namespace

void require_usable_outputs(const CLI::App& command) {
  for (const CLI::Option* flag : command.get_options(is_output)) {
    for (const std::string& path : flag->results()) output_if_named(path, input_files(command));
  }
}

std::string stored_command(const CLI::App& command, Words arguments) {
  const Words inputs = input_files(command);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::size_t equals = arguments[i].find('=');
    const CLI::Option* flag = command.get_option_no_throw(arguments[i].substr(0, equals));
    if (!names_files(flag) || (equals == std::string::npos && ++i == arguments.size())) continue;
    const std::size_t start = equals == std::string::npos ? 0 : equals + 1;
    const std::string file = files::ArrayPath(arguments[i].substr(start)).file;
    arguments[i].replace(start, file.size(),
                         shortest_name(file, is_output(flag) ? Words{} : inputs));
  }
  arguments.insert(arguments.begin(), "dotbench");
  return shell_command(arguments);
}

}  // namespace dotbench::bench
