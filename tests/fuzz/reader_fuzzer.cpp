// A reader may refuse any input, but only with a UsageError, and what it accepts must add up. The
// first byte chooses the options. The rest is the file, in any of the formats.
#include <cstdint>
#include <cstdlib>
#include <string>

#include "inputs/files/array_file.hpp"
#include "support/errors.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace dotbench::bench;
  if (size == 0) return 0;
  const unsigned choice = data[0] % 8;
  files::ReadOptions options;
  options.element = choice < 6 ? files::element_of(static_cast<Type>(choice))
                               : files::Element{choice == 6 ? Scalar::i32 : Scalar::i64};
  options.decimal = static_cast<files::DecimalMark>(data[0] / 8 % 3);
  options.expects_matrix = data[0] >= 128;
  try {
    const files::Contents contents =
        files::ArrayFile("data", std::string(data + 1, data + size)).read(options);
    std::size_t bytes = options.element.bytes();
    for (const auto length : contents.shape) bytes *= length;
    if (bytes != contents.bytes.size() || bytes > 16 * size) std::abort();
  } catch (const UsageError& error) {
    // No byte of the file may reach the terminal unescaped.
    for (const char c : std::string(error.what())) {
      if (c < ' ' || c > '~') std::abort();
    }
  }
  return 0;
}
