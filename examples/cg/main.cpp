// A conjugate-gradient solver whose result, with exact dots, has the same bits on the CPU and the
// GPU and for any number of ranks. docs/library.md shows it at work.
#include <getopt.h>
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>

#include "assembly.hpp"
#include "solver.hpp"

namespace {

constexpr const char* kUsage =
    R"(Usage: [mpiexec -n RANKS] cg (--poisson SIDE | --membrane SIDE | FILE.mtx) [options]

Solves A x = 1 by conjugate gradients. A is the Laplacian on a SIDE x SIDE grid, a membrane of finite
elements on such a grid, or a symmetric positive definite matrix in a MatrixMarket file.

A membrane, or a file with --shuffle, is assembled by scatter_add and multiplied by spmv. Those are
exact if the dots are.

  --device cpu|gpu     default cpu
  --dots NAME          dot, exact_dot, fused or fused_exact (the default); on the GPU also
                       cublas or atomics
  --shuffle SEED       take the membrane's elements, or the file's entries, in a random order
  --tolerance T        stop when the recurrence has |r| / |b| <= T; default 1e-10
  --iterations N       or after N iterations, with exit status 1; default 100000
  --out FILE           write x as a MatrixMarket array
)";

struct Options {
  cg::Settings settings;
  int side = 0;
  int membrane_side = 0;
  std::optional<std::uint64_t> shuffle_seed;
  std::string path;
  std::string out;
  bool gpu = false;
  bool help = false;
};

double number(const char* flag, const char* text, double least, double most, bool whole) {
  char* end = nullptr;
  const double value = std::strtod(text, &end);
  if (end != text && *end == '\0' && value >= least && value <= most &&
      (!whole || value == std::floor(value))) {
    return value;
  }
  char range[64];
  std::snprintf(range, sizeof range, "number from %.10g to %.10g", least, most);
  throw std::runtime_error(std::string(flag) + " takes a " + (whole ? "whole " : "") + range +
                           ", not '" + text + "'");
}

cg::Dots dots_named(const std::string& name) {
  const auto* found = std::find(std::begin(cg::kDotsNames), std::end(cg::kDotsNames), name);
  if (found == std::end(cg::kDotsNames)) {
    throw std::runtime_error("there is no --dots " + name + ". See --help.");
  }
  return static_cast<cg::Dots>(found - cg::kDotsNames);
}

Options parse(int argc, char** argv) {
  const option flags[] = {{"poisson", required_argument, nullptr, 'p'},
                          {"membrane", required_argument, nullptr, 'm'},
                          {"shuffle", required_argument, nullptr, 'r'},
                          {"device", required_argument, nullptr, 'd'},
                          {"dots", required_argument, nullptr, 's'},
                          {"tolerance", required_argument, nullptr, 't'},
                          {"iterations", required_argument, nullptr, 'i'},
                          {"out", required_argument, nullptr, 'o'},
                          {"help", no_argument, nullptr, 'h'},
                          {}};
  Options options;
  cg::Settings& settings = options.settings;
  opterr = 0;  // Every rank would print it.
  for (int flag = 0; (flag = getopt_long_only(argc, argv, "h", flags, nullptr)) != -1;) {
    if (flag == 'p') {
      options.side = static_cast<int>(number("--poisson", optarg, 1, 40'000, true));
    } else if (flag == 'm') {
      options.membrane_side = static_cast<int>(number("--membrane", optarg, 1, 10'000, true));
    } else if (flag == 'r') {
      options.shuffle_seed = static_cast<std::uint64_t>(number("--shuffle", optarg, 0, 1e9, true));
    } else if (flag == 'd') {
      options.gpu = std::strcmp(optarg, "cpu") != 0;
      if (options.gpu && std::strcmp(optarg, "gpu") != 0) {
        throw std::runtime_error("--device is cpu or gpu");
      }
    } else if (flag == 's') {
      settings.dots = dots_named(optarg);
    } else if (flag == 't') {
      settings.tolerance = number("--tolerance", optarg, 1e-100, 1, false);
    } else if (flag == 'i') {
      settings.most_iterations = static_cast<int>(number("--iterations", optarg, 1, 1e7, true));
    } else if (flag == 'o') {
      options.out = optarg;
      if (options.out.empty()) throw std::runtime_error("--out takes a file's name");
    } else if (flag == 'h') {
      options.help = true;
      return options;
    } else {
      throw std::runtime_error("an option is unknown or lacks its value, at '" +
                               std::string(argv[optind - 1]) + "'. See --help.");
    }
  }
  if (argc - optind + (options.side > 0 ? 1 : 0) + (options.membrane_side > 0 ? 1 : 0) != 1) {
    throw std::runtime_error(
        "give either --poisson SIDE, --membrane SIDE or one MatrixMarket file. See --help.");
  }
  if (options.side > 0 && options.shuffle_seed) {
    throw std::runtime_error("--poisson has no elements for --shuffle. Use --membrane.");
  }
  if (optind < argc) options.path = argv[optind];
  settings.uses_spmv = options.membrane_side > 0 || options.shuffle_seed;
  if (std::error_code missing; std::filesystem::equivalent(options.path, options.out, missing)) {
    throw std::runtime_error("--out would overwrite the matrix");
  }
  if (!options.gpu && (settings.dots == cg::Dots::cublas || settings.dots == cg::Dots::atomics)) {
    throw std::runtime_error("--dots cublas and --dots atomics need --device gpu");
  }
  return options;
}

cg::Matrix matrix_for(const Options& options, cg::Device& device) {
  if (options.side > 0) return cg::Poisson{options.side};
  if (!options.settings.uses_spmv) return cg::read_matrix_market(options.path);
  cg::Elements elements = options.membrane_side > 0
                              ? cg::membrane(options.membrane_side)
                              : cg::entries_of(cg::read_matrix_market(options.path));
  if (options.shuffle_seed) cg::shuffle(elements, *options.shuffle_seed);
  return cg::assemble(elements, cg::is_exact(options.settings.dots), device);
}

// FNV-1a, so that two solutions can be compared at a glance.
template <class T>
std::uint64_t hash_of(const std::vector<T>& x, std::uint64_t hash = 0xcbf29ce484222325) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(x.data());
  for (std::size_t i = 0; i < x.size() * sizeof(T); ++i) hash = (hash ^ bytes[i]) * 0x100000001b3;
  return hash;
}

std::uint64_t hash_of(const cg::Matrix& a) {
  if (const auto* grid = std::get_if<cg::Poisson>(&a)) return grid->side;
  const auto& sparse = std::get<cg::SparseMatrix>(a);
  return hash_of(sparse.values, hash_of(sparse.columns, hash_of(sparse.starts)));
}

// A collective. Ranks that differ would wait for each other for ever, or solve a mix of matrices.
void require_agreement(const Options& options, const cg::Matrix& a) {
  struct Task {
    std::uint64_t matrix;
    cg::Settings settings;
    bool help;
    bool writes;
  };
  const Task mine{hash_of(a), options.settings, options.help, !options.out.empty()};
  Task first = mine;
  MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, MPI_COMM_WORLD);
  const auto require = [](bool same, const std::string& what) {
    if (same) return;
    throw std::runtime_error("the ranks differ in " + what + ". Give it to each alike.");
  };
  require(mine.help == first.help, "--help");
  require(mine.matrix == first.matrix, "the matrix");
  require(mine.settings.uses_spmv == first.settings.uses_spmv, "--shuffle");
  require(cg::is_exact(mine.settings.dots) == cg::is_exact(first.settings.dots), "--dots");
  require(mine.settings.tolerance == first.settings.tolerance, "--tolerance");
  require(mine.settings.most_iterations == first.settings.most_iterations, "--iterations");
  require(!mine.writes || first.writes, "--out");
}

// |b - A x| / |b|. Rounding lets the recurrence's r fall far below it if A is ill-conditioned.
double true_residual(const cg::Matrix& a, const std::vector<double>& x, bool uses_spmv) {
  const int size = static_cast<int>(x.size());
  std::vector<double> product(size);
  const auto multiply = [&](const auto& rows) {
    for (int row = 0; row < size; ++row) product[row] = rows.row_times(row, x.data());
  };
  if (const auto* sparse = std::get_if<cg::SparseMatrix>(&a); sparse == nullptr) {
    multiply(std::get<cg::Poisson>(a));
  } else if (!uses_spmv) {
    multiply(cg::SparseRows{sparse->starts.data(), sparse->columns.data(), sparse->values.data()});
  } else {
    const int entries = sparse->starts.back();
    const cg::CsrMatrix rows{{sparse->values.data(), entries},
                             {sparse->columns.data(), entries},
                             {sparse->starts.data(), size + 1}};
    cg::make_cpu()->spmv(rows, {x.data(), size}, product.data(), true);
  }
  double squares = 0;
  for (const double each : product) squares = std::fma(1 - each, 1 - each, squares);
  return std::sqrt(squares / size);
}

// Asked before the work, which a mistyped path would waste.
void require_writable(const std::string& path) {
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  if (access(path.c_str(), W_OK) == 0) return;
  if (errno == ENOENT && access(folder.c_str(), W_OK) == 0) return;
  throw std::runtime_error(path + ": " + std::strerror(errno));
}

void write_vector(const std::string& path, const std::vector<double>& x) {
  std::ofstream file(path);
  file.precision(17);
  file << "%%MatrixMarket matrix array real general\n" << x.size() << " 1\n";
  for (const double element : x) file << element << '\n';
  file.close();
  if (!file) throw std::runtime_error(path + ": " + std::strerror(errno));
}

// Runs `prepare` on every rank. If it throws on any, the first of those says why.
template <class Prepare>
bool succeeds_everywhere(int rank, const Prepare& prepare) {
  constexpr int kNobody = 1 << 30;
  std::optional<std::string> cause;
  try {
    prepare();
  } catch (const std::bad_alloc&) {
    cause = "the problem does not fit in memory";
  } catch (const std::exception& error) {
    cause = error.what();
  }
  int first = cause ? rank : kNobody;
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (cause && first == rank) std::fprintf(stderr, "cg: %s\n", cause->c_str());
  return first == kNobody;
}

void flush_output() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return;
  throw std::runtime_error(std::string("cannot write the output: ") + std::strerror(errno));
}

int run(int argc, char** argv, int rank) {
  Options options;
  cg::Matrix a;
  std::unique_ptr<cg::Device> device;
  std::unique_ptr<cg::Solver> solver;
  const auto prepare = [&] {
    options = parse(argc, argv);
    if (options.help) return;
    if (rank == 0 && !options.out.empty()) require_writable(options.out);
    device = options.gpu ? cg::make_gpu() : cg::make_cpu();
    a = matrix_for(options, *device);
    solver = std::make_unique<cg::Solver>(a, options.settings, *device, MPI_COMM_WORLD);
  };
  if (!succeeds_everywhere(rank, prepare)) return 2;
  if (!succeeds_everywhere(rank, [&] { require_agreement(options, a); })) return 2;
  if (options.help) {
    if (rank == 0) std::fputs(kUsage, stdout);
    return succeeds_everywhere(rank, flush_output) ? 0 : 2;
  }

  const cg::Outcome outcome = solver->solve();
  const std::vector<double> x = solver->solution();
  const auto report = [&] {
    if (rank != 0) return;
    std::printf("iterations %d\nresidual %.17g\ntrue_residual %.3g\nsolution %016" PRIx64 "\n",
                outcome.iterations, outcome.residual,
                true_residual(a, x, options.settings.uses_spmv), hash_of(x));
    if (!outcome.converged) std::fputs("cg: stopped before it reached the tolerance\n", stderr);
    if (!options.out.empty()) write_vector(options.out, x);
    flush_output();
  };
  if (!succeeds_everywhere(rank, report)) return 2;
  return outcome.converged ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  int threads = 0, rank = 0, status = 2;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  try {
    if (threads < MPI_THREAD_FUNNELED) throw std::runtime_error("this MPI allows no threads");
    status = run(argc, argv, rank);
  } catch (const std::domain_error& breakdown) {  // All ranks see it at once.
    if (rank == 0) std::fprintf(stderr, "cg: %s\n", breakdown.what());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cg: rank %d: %s\n", rank, error.what());
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  MPI_Finalize();
  return status;
}
