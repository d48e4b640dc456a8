#include "inputs/files/foreign_formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "inputs/files/text_lines.hpp"
#include "support/errors.hpp"

namespace dotbench::bench::files {
namespace {

struct ForeignFormat {
  const char* what;
  std::vector<std::string_view> magics;
  std::vector<std::string_view> extensions;  // These count only for a file that is not text.
  const char* python = nullptr;              // An expression for the array, with {} for the path.
};

const ForeignFormat kPyTorch = {"a PyTorch file",
                                {"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46"},
                                {".pt", ".pth"},
                                "torch.load('{}', 'cpu', weights_only=True).detach().numpy()"};
const ForeignFormat kPickle = {"a Python pickle, which can run code when it is loaded",
                               {},
                               {".pkl", ".pickle", ".joblib"},
                               "pickle.load(open('{}', 'rb'))"};
const ForeignFormat kMatrixMarket = {"a Matrix Market file",
                                     {},
                                     {".mtx"},
                                     "scipy.sparse.coo_array(scipy.io.mmread('{}')).toarray()"};

const ForeignFormat kOthers[] = {
    {"a NetCDF file",
     {"CDF\x01", "CDF\x02", "CDF\x05"},
     {".nc", ".nc4"},
     "xarray.open_dataset('{}')['NAME'].values"},
    {"a MATLAB 7.3 file", {"MATLAB 7.3"}, {}, "h5py.File('{}')['NAME'][()].T"},
    {"a MATLAB file", {"MATLAB "}, {".mat"}, "scipy.io.loadmat('{}')['NAME']"},
    {"an HDF5 file", {"\x89HDF\r\n"}, {".h5", ".hdf5"}, "h5py.File('{}')['NAME'][()]"},
    {"a Parquet file", {"PAR1"}, {}, "pandas.read_parquet('{}')['NAME']"},
    {"an Arrow file", {"ARROW1"}, {}, "pandas.read_feather('{}')['NAME']"},
    {"an Excel workbook", {"\xd0\xcf\x11\xe0"}, {".xlsx"}, "pandas.read_excel('{}')['NAME']"},
    {"a FITS file", {"SIMPLE  ="}, {}, "astropy.io.fits.getdata('{}')"},
    {"a GGUF model", {"GGUF"}, {}},
    {"an ONNX model", {}, {".onnx"}},
    {"an R data file", {}, {".rds", ".rdata", ".rda"}},
    {"an SQLite database", {"SQLite format 3"}, {}},
    {"an image or a recording", {"\x89PNG", "RIFF"}, {".tif", ".tiff", ".jpg", ".jpeg"}},
    {"a tar archive", {}, {".tar"}},
    {"compressed with gzip", {"\x1f\x8b\x08"}, {}},
    {"compressed with bzip2", {"BZh91AY"}, {".bz2"}},
    {"compressed with xz", {"\xfd\x37zXZ"}, {}},
    {"compressed with zstd", {"\x28\xb5\x2f\xfd"}, {}},
};

bool has_magic(const FileSigns& file, std::string_view magic) {
  return file.start.substr(0, magic.size()) == magic;
}

bool is_of(const ForeignFormat& format, const FileSigns& file) {
  const auto& [what, magics, extensions, python] = format;
  return std::any_of(magics.begin(), magics.end(), [&](auto m) { return has_magic(file, m); }) ||
         (!looks_like_text(file.start) &&
          std::find(extensions.begin(), extensions.end(), file.extension) != extensions.end());
}

// Two bytes alone would also match one raw dump in 16,000, so the closing STOP counts too.
bool has_pickle_frame(const FileSigns& file) {
  return file.start.size() > 2 && file.start[0] == '\x80' && file.start[1] >= 2 &&
         file.start[1] <= 5 && file.last_byte == '.';
}

const ForeignFormat* format_of(const FileSigns& file) {
  const auto holds = [&](std::string_view text, std::size_t within) {
    return file.start.substr(0, within).find(text) != std::string_view::npos;
  };
  if (is_of(kPyTorch, file) || (has_magic(file, "PK\x03\x04") && holds("/data.pkl", 512))) {
    return &kPyTorch;
  }
  if (is_of(kPickle, file) || has_pickle_frame(file)) return &kPickle;
  if (is_of(kMatrixMarket, file) || holds("%MatrixMarket", 64)) return &kMatrixMarket;
  for (const ForeignFormat& format : kOthers) {
    if (is_of(format, file)) return &format;
  }
  return nullptr;
}

}  // namespace

void reject_foreign_format(const FileSigns& file) {
  const ForeignFormat* format = format_of(file);
  if (format == nullptr) return;
  const std::string remedy =
      format->python == nullptr ? "Save each array as .npy or text."
                                : fmt::format("Convert it in Python: numpy.save('x.npy', {})",
                                              fmt::format(fmt::runtime(format->python), file.path));
  throw UsageError(fmt::format("the file is {}. {}", format->what, remedy));
}

}  // namespace dotbench::bench::files
