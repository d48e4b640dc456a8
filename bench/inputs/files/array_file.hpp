// A user's file of numbers, in whichever of the formats it turns out to be.
#pragma once

#include <istream>
#include <memory>
#include <optional>
#include <string>

#include "inputs/files/binary.hpp"

namespace dotbench::bench::files {

// Opening tells the format and the stored type. Every error is a UsageError that names the file.
class ArrayFile {
 public:
  explicit ArrayFile(const std::string& path);
  ArrayFile(std::string name, const std::string& contents);

  const std::string& name() const { return name_; }
  bool is_raw() const { return format_ == Format::raw; }
  std::optional<Type> stored_type() const { return header_ ? header_->type() : std::nullopt; }

  Contents read(const ReadOptions& options) &&;

 private:
  enum class Format : std::uint8_t { npy, raw, text };

  void open();
  void identify();

  std::string name_;
  std::unique_ptr<std::istream> in_;
  std::size_t size_ = 0;
  Format format_ = Format::text;
  std::optional<NpyHeader> header_;
};

}  // namespace dotbench::bench::files
