// An .npz file is a zip archive of .npy files. libzip reads it, in a build that has libzip.
#include "inputs/files/archives.hpp"
#include "support/errors.hpp"

#ifdef DOTBENCH_HAS_LIBZIP
#include <zip.h>

#include <array>

namespace dotbench::bench::files {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

[[noreturn]] void fail(const std::string& cause) {
  throw UsageError("the file is a zip archive that cannot be read as .npz: " + cause);
}

class MemberStream : private std::streambuf, public std::istream {
 public:
  MemberStream(Archive archive, zip_uint64_t index)
      : std::istream(this),
        archive_(std::move(archive)),
        file_(zip_fopen_index(archive_.get(), index, 0), zip_fclose) {
    if (!file_) files::fail(zip_strerror(archive_.get()));
    exceptions(badbit);
  }

 private:
  int underflow() override {
    const zip_int64_t count = zip_fread(file_.get(), buffer_.data(), buffer_.size());
    if (count < 0) files::fail(zip_file_strerror(file_.get()));
    setg(buffer_.data(), buffer_.data(), buffer_.data() + count);
    return count == 0 ? EOF : static_cast<unsigned char>(buffer_[0]);
  }

  Archive archive_;
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
  std::array<char, 1U << 16U> buffer_{};
};

Archive open_archive(const std::string& path) {
  int code = 0;
  Archive archive(zip_open(path.c_str(), ZIP_RDONLY, &code), zip_discard);
  if (archive) return archive;
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  fail(cause);
}

}  // namespace

NpzMember open_npz(const std::string& path, const ArrayName& name) {
  constexpr std::string_view kEnding = ".npy";
  Archive archive = open_archive(path);
  std::vector<std::string> names;
  std::vector<zip_stat_t> members;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    zip_stat_t member;
    if (zip_stat_index(archive.get(), i, 0, &member) != 0) fail(zip_strerror(archive.get()));
    const std::string_view file = member.name;
    const std::size_t stem = file.size() - std::min(file.size(), kEnding.size());
    if (file.substr(stem) != kEnding) continue;
    names.emplace_back(file.substr(0, stem));
    members.push_back(member);
  }
  if (names.empty()) fail("it holds no .npy file. Save each array as .npy or text.");
  const zip_stat_t& member = members[choose_array(names, name)];
  return {std::make_unique<MemberStream>(std::move(archive), member.index), member.size};
}

}  // namespace dotbench::bench::files

#else

namespace dotbench::bench::files {

NpzMember open_npz(const std::string& /*path*/, const ArrayName& /*name*/) {
  throw UsageError(
      "the file is a zip archive, and this dotbench was built without libzip, which reads .npz. "
      "Unzip it to get its .npy files, or install libzip-dev and build again.");
}

}  // namespace dotbench::bench::files
#endif
