#include "inputs/files/array_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "inputs/files/foreign_formats.hpp"
#include "inputs/files/text.hpp"
#include "inputs/files/text_lines.hpp"
#include "support/errors.hpp"

namespace dotbench::bench::files {
namespace {

constexpr std::size_t kMaxPipeBytes = std::size_t{1} << 30U;

template <class Work>
auto naming(const std::string& name, Work&& work) {
  try {
    return work();
  } catch (const UsageError& error) {
    throw UsageError(name + ": " + error.what());
  } catch (const std::bad_alloc&) {
    throw UsageError(name + ": there is not enough memory to read it");
  }
}

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

}  // namespace

ArrayPath::ArrayPath(const std::string& text) : file(text) {
  std::error_code error;
  if (std::filesystem::exists(text, error)) return;
  for (std::size_t at = text.find(':'); at != text.npos; at = text.find(':', at + 1)) {
    if (!std::filesystem::is_regular_file(text.substr(0, at), error)) continue;
    file = text.substr(0, at);
    array = text.substr(at + 1);
    return;
  }
}

ArrayFile::ArrayFile(const std::string& path) : name_(path) {
  naming(name_, [this] {
    const ArrayPath parts(name_);
    open(parts.file);
    identify(parts);
  });
}

ArrayFile::ArrayFile(std::string name, const std::string& contents)
    : name_(std::move(name)),
      in_(std::make_unique<std::istringstream>(contents)),
      size_(contents.size()) {
  naming(name_, [this] { identify(ArrayPath(name_)); });
}

void ArrayFile::open(const std::string& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) throw UsageError("this is a folder, not a file");
  auto file = std::make_unique<std::ifstream>(path, std::ios::binary);
  if (!*file) throw UsageError(std::string("cannot open the file: ") + std::strerror(errno));
  size_ = std::filesystem::file_size(path, error);
  if (!error) {
    in_ = std::move(file);
    return;
  }
  // A pipe has no size, and cannot be read twice.
  auto copy = std::make_unique<std::stringstream>();
  std::string piece(std::size_t{1} << 16U, '\0');
  for (size_ = 0; *file; size_ += file->gcount()) {
    file->read(piece.data(), static_cast<std::streamsize>(piece.size()));
    if (!copy->write(piece.data(), file->gcount()) || size_ > kMaxPipeBytes) {
      throw UsageError("a pipe may carry at most 1 GiB. Save the data to a file.");
    }
  }
  if (file->bad()) throw UsageError("the file could not be read to its end");
  in_ = std::move(copy);
}

void ArrayFile::identify(const ArrayPath& path) {
  if (size_ == 0) throw UsageError("the file is empty");
  std::string start(std::min<std::size_t>(size_, 4096), '\0');
  read_bytes(*in_, start.data(), start.size());
  const auto last_byte = static_cast<char>(in_->seekg(-1, std::ios::end).get());
  in_->seekg(0);
  const std::string extension = extension_of(path.file);
  const bool is_npy = start.rfind(kNpyMagic, 0) == 0;
  const bool is_safetensors = looks_like_safetensors(start, size_);
  if (!is_npy && !is_safetensors) reject_foreign_format({path.file, extension, start, last_byte});

  if (start.rfind("PK\x03\x04", 0) == 0 || (!is_npy && extension == ".npz")) {
    std::error_code error;
    if (!std::filesystem::is_regular_file(path.file, error)) {
      throw UsageError("a zip archive, such as .npz, cannot come through a pipe. Name its file.");
    }
    NpzMember member = open_npz(path.file, path.array);
    in_ = std::move(member.in);
    header_ = read_npy_header(*in_, member.size);
  } else if (is_safetensors || extension == ".safetensors") {
    header_ = read_safetensors_header(*in_, size_, path.array);
  } else if (is_npy || extension == ".npy") {
    reject_array_name(path.array);
    header_ = read_npy_header(*in_, size_);
  } else {
    identify_bare_numbers(start, extension);
    if (is_raw()) reject_array_name(path.array);
    array_ = path.array;
  }
}

void ArrayFile::identify_bare_numbers(const std::string& start, const std::string& extension) {
  for (const Type type : kAllTypes) {
    if (extension == std::string(".") + row_of(type).name) named_type_ = type;
  }
  const bool named_raw = named_type_ || extension == ".bin" || extension == ".raw";
  format_ = named_raw || !looks_like_text(start) ? Format::raw : Format::text;
  if (named_raw && start.size() >= 12 &&
      start.find_first_not_of("0123456789+-.,;eE \t\r\n") == start.npos) {
    throw UsageError("the file is named as a raw dump, but holds text. Name it .txt.");
  }
  if (is_raw() &&
      (extension == ".txt" || extension == ".csv" || extension == ".tsv" || extension == ".json")) {
    throw UsageError("the file is named as text, but holds binary data. Name a raw dump .bin.");
  }
}

Contents ArrayFile::read(const ReadOptions& options) && {
  return naming(name_, [&] {
    if (header_) {
      Contents contents = read_npy_data(*in_, *header_, options);
      in_->peek();  // An archive's checksum is tested at its end.
      return contents;
    }
    if (named_type_ && element_of(*named_type_).scalar != options.element.scalar) {
      throw UsageError(fmt::format(
          "its name says that it holds {}, but it would be read as {}. Change --type, or name it "
          ".bin.",
          row_of(*named_type_).name, options.element.name()));
    }
    if (is_raw()) return read_raw(*in_, size_, options);
    if (size_ > std::min(kMaxTextBytes, options.max_bytes)) {
      throw UsageError("a text file must fit in memory and in 4 GiB. Save the data as .npy.");
    }
    std::string text(size_, '\0');
    read_bytes(*in_, text.data(), size_);
    return read_text(std::move(text), array_, options);
  });
}

}  // namespace dotbench::bench::files
