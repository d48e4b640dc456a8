#include "inputs/files/array_file.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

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

bool has_extension(const std::string& name, std::initializer_list<std::string_view> extensions) {
  std::string extension = std::filesystem::path(name).extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return std::find(extensions.begin(), extensions.end(), extension) != extensions.end();
}

// These would otherwise pass as raw binary.
void reject_containers(std::string_view start) {
  static constexpr std::pair<std::string_view, const char*> kContainers[] = {
      {"PK\x03\x04", "a zip archive, such as .npz, .xlsx or .pt"},
      {"\x1f\x8b\x08", "compressed with gzip"},
      {"\xfd\x37zXZ", "compressed with xz"},
      {"\x28\xb5\x2f\xfd", "compressed with zstd"},
      {"\x89HDF\r\n", "an HDF5 file"},
      {"MATLAB ", "a MATLAB file"},
      {"PAR1", "a Parquet file"},
      {"\xd0\xcf\x11\xe0", "an Excel workbook"}};
  for (const auto& [magic, what] : kContainers) {
    if (start.substr(0, magic.size()) == magic) {
      throw UsageError(std::string("the file is ") + what + ". Save each array as .npy or text.");
    }
  }
}

}  // namespace

ArrayFile::ArrayFile(const std::string& path) : name_(path) {
  naming(name_, [this] {
    open();
    identify();
  });
}

ArrayFile::ArrayFile(std::string name, const std::string& contents)
    : name_(std::move(name)),
      in_(std::make_unique<std::istringstream>(contents)),
      size_(contents.size()) {
  naming(name_, [this] { identify(); });
}

void ArrayFile::open() {
  std::error_code error;
  if (std::filesystem::is_directory(name_, error)) throw UsageError("this is a folder, not a file");
  auto file = std::make_unique<std::ifstream>(name_, std::ios::binary);
  if (!*file) throw UsageError(std::string("cannot open the file: ") + std::strerror(errno));
  size_ = std::filesystem::file_size(name_, error);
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

void ArrayFile::identify() {
  if (size_ == 0) throw UsageError("the file is empty");
  std::string start(std::min<std::size_t>(size_, 4096), '\0');
  read_bytes(*in_, start.data(), start.size());
  in_->seekg(0);

  reject_containers(start);
  if (start.rfind(kNpyMagic, 0) == 0 || has_extension(name_, {".npy"})) {
    format_ = Format::npy;
    header_ = read_npy_header(*in_, size_);
  } else if (has_extension(name_, {".bin", ".raw", ".f16", ".bf16", ".f32", ".f64"})) {
    if (start.size() >= 12 && start.find_first_not_of("0123456789+-.,;eE \t\r\n") == start.npos) {
      throw UsageError("the file is named as a raw dump, but holds text. Name it .txt.");
    }
    format_ = Format::raw;
  } else if (!looks_like_text(start)) {
    if (has_extension(name_, {".txt", ".csv", ".tsv"})) {
      throw UsageError("the file is named as text, but holds binary data. Name a raw dump .bin.");
    }
    format_ = Format::raw;
  }
}

Contents ArrayFile::read(const ReadOptions& options) && {
  return naming(name_, [&] {
    if (format_ == Format::npy) return read_npy_data(*in_, *header_, options);
    if (format_ == Format::raw) return read_raw(*in_, size_, options);
    if (size_ > std::min(kMaxTextBytes, options.max_bytes)) {
      throw UsageError("a text file must fit in memory and in 4 GiB. Save the data as .npy.");
    }
    std::string text(size_, '\0');
    read_bytes(*in_, text.data(), size_);
    return read_text(std::move(text), options);
  });
}

}  // namespace dotbench::bench::files
