// A user's file of numbers, in whichever of the formats it turns out to be.
#pragma once

#include <istream>
#include <memory>
#include <optional>
#include <string>

#include "inputs/files/archives.hpp"

namespace dotbench::bench::files {

// FILE, or FILE:NAME for one array of several. A file that has a colon in its own name comes first.
struct ArrayPath {
  explicit ArrayPath(const std::string& text);

  std::string file;
  ArrayName array;
};

// Opening tells the format and the stored type. Every error is a UsageError that names the file.
class ArrayFile {
 public:
  explicit ArrayFile(const std::string& path);  // As ArrayPath takes it.
  ArrayFile(std::string name, const std::string& contents);

  const std::string& name() const { return name_; }
  bool is_raw() const { return format_ == Format::raw; }
  // What the header says, or for raw binary a name such as x.f32.
  std::optional<Type> stored_type() const { return header_ ? header_->type() : named_type_; }

  Contents read(const ReadOptions& options) &&;

 private:
  enum class Format : std::uint8_t { with_header, raw, text };

  void open(const std::string& path);
  void identify(const ArrayPath& path);
  void identify_bare_numbers(const std::string& start, const std::string& extension);

  std::string name_;
  ArrayName array_;
  std::unique_ptr<std::istream> in_;
  std::size_t size_ = 0;
  Format format_ = Format::with_header;
  std::optional<NpyHeader> header_;
  std::optional<Type> named_type_;
};

}  // namespace dotbench::bench::files
