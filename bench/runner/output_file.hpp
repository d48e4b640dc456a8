// Files that are whole or absent, never half written. A failure throws UsageError.
#pragma once

#include <string>
#include <string_view>

namespace dotbench::bench {

// A device, a pipe or an inherited descriptor, which can be written only once.
bool is_stream(const std::string& path);

// To be called before the work whose result goes there. It changes nothing.
void require_writable(const std::string& path);

// Follows a symbolic link, and writes straight into a stream.
void write_atomically(const std::string& path, std::string_view text);

}  // namespace dotbench::bench
